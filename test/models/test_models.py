import shutil

import numpy as np
import onnx
import pytest

from headpose_ros.errors import InputError
from headpose_ros.extraction.judge import Judge
from headpose_ros.models import SHIPPED, Models, require_models_in_use, trained_earlier, write_card
from headpose_ros.settings import Settings


def test_a_folder_without_models_is_refused(tmp_path):
    (tmp_path / "model.onnx").touch()
    with pytest.raises(InputError, match=r"holds none of .*cnn\.onnx"):
        Models(str(tmp_path))


def test_models_that_the_settings_would_leave_unused_are_refused(tmp_path):
    for file in SHIPPED.glob("mlp_confusion.*"):
        shutil.copy(file, tmp_path)
    require_models_in_use(Settings(models=str(tmp_path), preset="classic"))
    with pytest.raises(InputError, match="estimator cnn does not use"):
        require_models_in_use(Settings(models=str(tmp_path)))


def test_tensorrt_is_refused_by_name_before_anything_starts():
    with pytest.raises(InputError, match=r"tensorrt cannot run .* use device: cuda"):
        require_models_in_use(Settings(device="tensorrt"))


def test_only_models_with_our_card_count_as_an_earlier_training(tmp_path):
    for name in ("mlp.onnx", "mlp.json", "cnn.onnx"):
        shutil.copy(SHIPPED / name, tmp_path)
    assert [path.name for path in trained_earlier(tmp_path, "mlp")] == ["mlp.onnx", "mlp.json"]
    assert trained_earlier(tmp_path, "cnn") == []


def test_a_users_verifier_of_an_earlier_release_takes_the_judges_place(tmp_path):
    brightness = """<ir_version: 8, opset_import: ["": 17]>
        verifier (uint8[N, 80, 80, 3] image) => (float[N] log_odds) {
            levels = Cast<to = 1>(image)
            log_odds = ReduceMean<axes = [1, 2, 3], keepdims = 0>(levels)
        }"""
    onnx.save(onnx.parser.parse_model(brightness), tmp_path / "verifier.onnx")
    write_card(tmp_path / "verifier.onnx")
    require_models_in_use(Settings(models=str(tmp_path)))
    judge = Judge(Models(str(tmp_path)))
    assert judge.log_odds(np.full((judge.side, judge.side, 3), 7, np.uint8)) == 7
    assert "verifier.onnx" in Models(str(tmp_path)).hashes()
