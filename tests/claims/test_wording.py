from groundnli.claims import wording


def test_phrases_break_at_links_verbs_and_commas():
    words = wording.words_of("a man in a hat, gloves and boots is painting the building.")
    phrases = [wording.text_of(words, phrase) for phrase in wording.phrases_of(words)]
    assert phrases == ["A man", "a hat", "gloves", "boots", "painting the building"]
