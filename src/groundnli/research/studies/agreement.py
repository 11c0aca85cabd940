"""Agreement between people who each gave a set of tags."""

from collections.abc import Mapping, Sequence

from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import jaccard_distance

Tags = frozenset[str]


def agreement(by_item: Mapping[str, Sequence[Tags]]) -> dict[str, float | None]:
    """by_item: each item's answers, in the order of the people who gave them.

    Pi and kappa are for two people, so they take an item's first two answers, and count only equal
    sets as agreeing. Alpha takes every answer, and gives partial credit by Jaccard's distance.
    """
    answers = [
        (place, item, tags)
        for item, own in by_item.items()
        if len(own) > 1
        for place, tags in enumerate(own)
    ]
    first_two = [answer for answer in answers if answer[0] < 2]
    if len({tags for _, _, tags in first_two}) < 2:
        # With no variation, chance alone would agree every time.
        return dict.fromkeys(("scott_pi", "cohen_kappa", "krippendorff_alpha"))
    pairs = AnnotationTask(first_two)
    return {
        "scott_pi": pairs.pi(),
        "cohen_kappa": pairs.kappa(),
        "krippendorff_alpha": AnnotationTask(answers, jaccard_distance).alpha(),
    }
