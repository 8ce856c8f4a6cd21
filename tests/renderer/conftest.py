from dataclasses import replace

import pytest

from renderer.pipeline import Pipeline


@pytest.fixture(scope="session")
def blend(pipeline):
    """The shipped model with its blend denoiser at every level, as a model with no other network plays."""
    return Pipeline(replace(pipeline.model, others={}, levels=None), pipeline.art)
