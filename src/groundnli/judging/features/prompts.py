"""The prompts. The calibrations are fitted to these very words."""

import json

QUESTION_LEAD = "Does this image show"
CAPTION_REQUEST = "Describe this image in one short sentence."


def question_about(claim: str) -> str:
    return f'{QUESTION_LEAD} "{claim}"? Answer yes or no.'


def brief_question_about(phrase: str) -> str:
    """A third shorter, so faster. It is for phrases only: it ranked whole dev answers worse."""
    return f'{QUESTION_LEAD} "{phrase}"?'


def question_by_premise(premise: str, claim: str) -> str:
    """Both texts are quoted as JSON strings, so that neither can end its own quotation."""
    text, said = (json.dumps(own, ensure_ascii=False) for own in (premise, claim))
    return (
        f"Text: {text}\n\nClaim: {said}\n\nGoing only by the text, is the claim true? Answer with "
        "one word: yes if the text supports it, no if the text contradicts it, or maybe if the "
        "text does not settle it."
    )
