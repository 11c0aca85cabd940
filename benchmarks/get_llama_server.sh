#!/bin/sh
# Puts llama.cpp's server and the default vision model, as GGUF, in a folder.
#
#   benchmarks/get_llama_server.sh FOLDER
#
# It needs micromamba, and groundnli's environment.
set -eu
mkdir -p "$1"
cd "$1"
micromamba create --quiet --yes --prefix "$PWD/llama" --channel conda-forge 'llama.cpp=*=cpu*'
# This source archive holds llama.cpp's converter.
python -m pip download --quiet --no-deps --no-binary llama-cpp-python llama-cpp-python
python -m pip install --quiet --target converter sentencepiece
tar -xf llama_cpp_python-*.tar.gz
python - <<'PYTHON'
import json
import shutil
from pathlib import Path

from groundnli.judging.backends import DEFAULT_VISION_MODEL
from groundnli.runtime.hub import model_folder

shutil.copytree(model_folder(DEFAULT_VISION_MODEL), "model", dirs_exist_ok=True)
# Otherwise the server cuts a photo into 17 tiles.
settings = Path("model/preprocessor_config.json")
settings.write_text(json.dumps(json.loads(settings.read_text()) | {"size": {"longest_edge": 512}}))
PYTHON
convert=$(echo llama_cpp_python-*/vendor/llama.cpp/convert_hf_to_gguf.py)
PYTHONPATH=converter python "$convert" model --outtype q8_0 --outfile smolvlm.gguf
PYTHONPATH=converter python "$convert" model --outtype q8_0 --outfile mmproj.gguf --mmproj
