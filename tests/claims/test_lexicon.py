from textblob.en import inflect, parser

from groundnli.claims import lexicon


def test_tags_and_singulars_are_those_of_textblobs_public_api():
    words = "Two Zorbians were glorping 3.5 wolves quickly , weren't they ?".split()
    assert lexicon.find_tags(words) == [tag for _, tag in parser.find_tags(words)]
    assert list(map(lexicon.singularize, words)) == list(map(inflect.singularize, words))
