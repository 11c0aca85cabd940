"""Text models of a few thousand random weights, saved as transformers saves them."""

import torch
import transformers as hf

SIZES = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "initializer_range": 0.1,
}
VERSION_THREE = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
}
LABELS = {0: "CONTRADICTION", 1: "entailment", 2: "neutral"}
VOCABULARY = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", *"▁abcdefghijklmnopqrstuvwxyz"]


def with_random_norms(model):
    """As they are made, norms and biases do nothing, and a graph could leave them out unseen."""
    for weights in model.parameters():
        if weights.ndim == 1:
            weights.data += 0.2 * torch.randn_like(weights)
    return model.eval()


def saved_deberta(folder, **changes):
    settings = SIZES | VERSION_THREE | changes
    config = hf.DebertaV2Config(
        **settings,
        vocab_size=len(VOCABULARY),
        id2label=LABELS,
        pooler_hidden_size=64,
        max_position_embeddings=48,
    )
    tokenizer = hf.DebertaV2Tokenizer([(piece, 0.0) for piece in VOCABULARY])
    return _saved(folder, hf.DebertaV2ForSequenceClassification, config, tokenizer)


def saved_bert(folder):
    config = hf.BertConfig(**SIZES, vocab_size=len(VOCABULARY))
    tokenizer = hf.BertTokenizer({piece: index for index, piece in enumerate(VOCABULARY)})
    return _saved(folder, hf.BertModel, config, tokenizer)


def _saved(folder, architecture, config, tokenizer):
    torch.manual_seed(0)
    model = with_random_norms(architecture(config))
    model.save_pretrained(folder, max_shard_size="100KB")
    tokenizer.save_pretrained(folder)
    return model, tokenizer
