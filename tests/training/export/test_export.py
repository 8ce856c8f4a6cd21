import json

import numpy as np
import pytest
import torch
from PIL import Image

from logic.io.errors import UserError
from training.export.exporter import export
from training.export.repainting import Repaint


@pytest.fixture(scope="module")
def recording(room):
    return next(room.glob("recordings/*.h5"))


def read(folder, name):
    return np.asarray(Image.open(folder / name / "000000.png")).astype(int)


def test_the_maps_follow_controlnets_conventions(recording, tmp_path):
    """The player stands 128 units from the wall ahead, under a ceiling that is out of sight but for its corners."""
    assert export(recording, tmp_path, every=20) == 2
    depth, normal, classes, edge = (read(tmp_path, name) for name in ("depth", "normal", "class", "edge"))
    wall, floor = (100, 100), (200, 60)
    assert depth[floor][0] > depth[wall][0] and (depth.min(), depth.max()) == (0, 255)
    assert normal[wall] == pytest.approx((128, 128, 255), abs=4) and normal[floor] == pytest.approx((128, 255, 128))
    assert [classes[each].tolist() for each in (wall, floor)] == [[120, 120, 120], [80, 50, 50]]
    meeting = np.argmax(classes[:, 60, 0] == 80)
    assert np.flatnonzero(edge[100:, 60, 0]).tolist() == [meeting - 100]


def tiny_pipeline(folder):
    import diffusers
    import transformers

    torch.manual_seed(0)
    blocks = {"block_out_channels": (8, 8), "norm_num_groups": 4, "layers_per_block": 1}
    unet = diffusers.UNet2DConditionModel(
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        cross_attention_dim=8,
        attention_head_dim=2,
        **blocks,
    )
    controlnet = diffusers.ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=(4, 4))
    for weights in controlnet.parameters():  # some start at zero, which would hide the condition
        torch.nn.init.normal_(weights, std=0.3)
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **blocks
    )
    (folder / "vocab.json").write_text(json.dumps({"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = transformers.CLIPTokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"), model_max_length=8)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    encoder = transformers.CLIPTextModel(transformers.CLIPTextConfig(vocab_size=8, **sizes))
    scheduler = diffusers.DDIMScheduler(steps_offset=1, clip_sample=False)
    parts = vae, encoder, tokenizer, unet
    diffusers.StableDiffusionPipeline(*parts, scheduler, None, None, None, False).save_pretrained(folder / "base")
    controlnet.save_pretrained(folder / "net")
    whole = diffusers.StableDiffusionControlNetPipeline(*parts, controlnet, scheduler, None, None, None, False)
    whole.save_pretrained(folder / "whole")
    return [str(folder / name) for name in ("whole", "base", "net")]


def test_a_named_pipeline_repaints_by_the_chosen_map(recording, tmp_path):
    whole, base, net = tiny_pipeline(tmp_path)

    def repainted(*names, condition="depth"):
        how = Repaint(*names, condition=condition, prompt="a", steps=2, width=48, device="cpu")
        export(recording, tmp_path / "out", ["edge"], tics=1, how=how, overwrite=True)
        return read(tmp_path / "out", "repainted")

    first = repainted(whole)
    assert first.shape == (32, 48, 3) and (repainted(base, net) == first).all()
    assert (repainted(whole, condition="normal") != first).any()
    with pytest.raises(UserError, match="has no ControlNet"):
        repainted(base)
    with pytest.raises(UserError, match="--strength is for an image-to-image"):
        export(recording, tmp_path / "out", how=Repaint(whole, strength=0.5, device="cpu"), overwrite=True)
    assert (tmp_path / "out/repainted/000000.png").exists()


def test_an_unknown_map_is_refused_before_anything_is_written(recording, tmp_path):
    with pytest.raises(UserError, match="Did you mean normal"):
        export(recording, tmp_path / "out", ["normals"])
    assert not (tmp_path / "out").exists()
