"""Does this claim follow from this photo, this text, or both?

>>> judge = groundnli.load_judge()
>>> judge.check("An animal runs.", premise="A beagle races over a lawn.").label
'entailment'
"""

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.generators import Generator, Sentence
from groundnli.core.judges import Judge
from groundnli.core.labels import LABELS
from groundnli.core.verdicts import Verdict
from groundnli.formats.examples import read_examples
from groundnli.formats.photos import open_photo
from groundnli.loading import load_generator, load_judge
from groundnli.rewards import make_reward

__version__ = "0.2.0"

__all__ = [
    "LABELS",
    "Example",
    "Generator",
    "GroundnliError",
    "Judge",
    "Sentence",
    "Verdict",
    "load_generator",
    "load_judge",
    "make_reward",
    "open_photo",
    "read_examples",
]
