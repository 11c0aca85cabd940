"""A SmolVLM model's config.json, with the defaults of transformers for what it leaves out."""

from typing import Any

from pydantic import BaseModel, ValidationError


class VisionConfig(BaseModel):
    hidden_size: int = 1152
    num_hidden_layers: int = 12
    num_attention_heads: int = 16
    image_size: int = 224
    patch_size: int = 32
    hidden_act: str = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6

    @property
    def patches_a_side(self) -> int:
        return self.image_size // self.patch_size


class TextConfig(BaseModel):
    model_type: str = "llama"
    hidden_size: int = 4096
    intermediate_size: int = 11008
    num_hidden_layers: int = 32
    num_attention_heads: int = 32
    num_key_value_heads: int | None = None
    head_dim: int | None = None
    hidden_act: str = "silu"
    rms_norm_eps: float = 1e-6
    max_position_embeddings: int = 2048
    bos_token_id: int | None = 1
    rope_parameters: dict[str, Any] | None = None
    # Before transformers 5, these two stood for `rope_parameters`.
    rope_theta: float = 10_000
    rope_scaling: dict[str, Any] | None = None

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_width(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads

    @property
    def adapted_layers(self) -> range:
        """The middle half. Lower layers need no training, and higher ones add nothing to it."""
        return range(self.num_hidden_layers // 4, max(1, 3 * self.num_hidden_layers // 4))

    @property
    def rope(self) -> dict[str, Any]:
        defaults = {"rope_type": "default", "rope_theta": self.rope_theta}
        return defaults | (self.rope_parameters or {})


class Config(BaseModel):
    vision_config: VisionConfig = VisionConfig()
    text_config: TextConfig = TextConfig()
    image_token_id: int = 128_257
    scale_factor: int = 2
    tie_word_embeddings: bool = False
    quantization_config: Any = None


def is_convertible(settings: dict[str, Any]) -> bool:
    """Whether the ONNX graphs compute what a model with this config.json does."""
    try:
        config = Config(**settings)
    except ValidationError:  # Such as a photo that is not square.
        return False
    text = config.text_config
    return (
        config.vision_config.hidden_act == "gelu_pytorch_tanh"
        and (text.model_type, text.hidden_act) == ("llama", "silu")
        and text.rope["rope_type"] == "default"
        and not (text.rope_scaling or config.quantization_config)
    )
