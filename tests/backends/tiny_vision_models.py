"""Vision models of a few thousand random weights, each with its architecture's own processor."""

import torch
import transformers as hf
from tiny_text_models import with_random_norms
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "vocab_size": 400,
    "initializer_range": 0.3,
    "bos_token_id": None,
    "eos_token_id": 0,
}
SIGHT = {"hidden_size": 16, "intermediate_size": 16, "patch_size": 14}
TOWER = SIGHT | {"num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 56}
MARKS = ["<end>", "<pad>", "<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
IMAGE, VIDEO, OPENS, CLOSES = range(2, 6)


def tokenizer(**named):
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    pieces.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=MARKS, initial_alphabet=alphabet, show_progress=False
    )
    pieces.train_from_iterator(["Yes yes Yes", "No no No", "Does this image show a wall"], trainer)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=pieces, eos_token="<end>", pad_token="<pad>", extra_special_tokens=named
    )


def template(photo, order="{photo}{text}"):
    text = "{{ messages[0]['content'][1]['text'] }}"
    return f"User: {order.format(photo=photo, text=text)}<end>Assistant:"


def qwen(version="Qwen2_5_VL"):
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = getattr(hf, f"{version}Config")(
        text_config=TEXT | {"rope_parameters": rope},
        vision_config=SIGHT
        | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        image_token_id=IMAGE,
        video_token_id=VIDEO,
        vision_start_token_id=OPENS,
        vision_end_token_id=CLOSES,
    )
    return config, getattr(hf, f"{version}Processor")(
        image_processor=hf.Qwen2VLImageProcessor(
            size={"shortest_edge": 3136, "longest_edge": 12544}
        ),
        tokenizer=tokenizer(),
        video_processor=hf.Qwen2VLVideoProcessor(),
        chat_template=template("<|vision_start|><|image_pad|><|vision_end|>"),
    )


def llava(order="{photo}{text}"):
    config = hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**TOWER),
        text_config=hf.LlamaConfig(**TEXT),
        image_token_index=IMAGE,
    )
    return config, hf.LlavaProcessor(
        image_processor=hf.CLIPImageProcessor(size={"shortest_edge": 56}, crop_size=56),
        tokenizer=tokenizer(image_token=MARKS[IMAGE]),
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=template(MARKS[IMAGE], order),
    )


def gemma():
    layers = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
    config = hf.Gemma3Config(
        text_config=TEXT | layers,
        vision_config=TOWER,
        mm_tokens_per_image=4,
        image_token_index=IMAGE,
        boi_token_index=OPENS,
        eoi_token_index=CLOSES,
    )
    return config, hf.Gemma3Processor(
        image_processor=hf.Gemma3ImageProcessor(size={"height": 56, "width": 56}),
        tokenizer=tokenizer(
            image_token=MARKS[IMAGE], boi_token=MARKS[OPENS], eoi_token=MARKS[CLOSES]
        ),
        image_seq_length=4,
        chat_template=template(MARKS[OPENS]),
    )


def smolvlm(**text_changes):
    sizes = {"hidden_size": 64, "intermediate_size": 96, "initializer_range": 0.1}
    marks = ["<image>", "<global-img>", "<fake_token_around_image>", "<end_of_utterance>"]
    words = tokenizer()
    words.add_tokens(marks, special_tokens=True)
    config = hf.Idefics3Config(
        text_config=TEXT
        | sizes
        | {"num_hidden_layers": 6, "num_attention_heads": 4}
        | text_changes,
        vision_config=TOWER | sizes,
        image_token_id=words.convert_tokens_to_ids("<image>"),
        pad_token_id=1,
    )
    return config, hf.Idefics3Processor(
        image_processor=hf.Idefics3ImageProcessor(max_image_size={"longest_edge": 56}),
        tokenizer=words,
        image_seq_len=4,
        chat_template=template("<image>"),
    )


def saved(folder, config, processor):
    torch.manual_seed(0)
    model = hf.AutoModelForImageTextToText.from_config(config).eval()
    for weights in model.parameters():
        if not weights.any():  # Gemma's projector starts as zeros, which would make it blind.
            torch.nn.init.normal_(weights, std=0.3)
    with_random_norms(model).save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor
