import shutil

import pytest

from headpose_ros.errors import InputError
from headpose_ros.models import SHIPPED, Models, require_models_in_use, trained_earlier
from headpose_ros.settings import Settings


def test_a_folder_without_models_is_refused(tmp_path):
    (tmp_path / "model.onnx").touch()
    with pytest.raises(InputError, match=r"holds none of cnn\.onnx"):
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
