"""What the vision model is asked. Other words would be other signals."""

QUESTION_LEAD = "Does this image show"
CAPTION_REQUEST = "Describe this image in one short sentence."


def question_about(claim: str) -> str:
    return f'{QUESTION_LEAD} "{claim}"? Answer yes or no.'
