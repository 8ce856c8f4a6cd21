"""Trains the latent transformer: first on recorded frames with noise on them, and then on its own rollouts too."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from logic.io.errors import UserError
from logic.world.hiding import FIELDS, PLACE_FIELDS
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.conditions.rays import map_code
from renderer.models.belief.network import BeliefNetwork
from renderer.models.latent.autoencoder import VIEW_ROWS, Autoencoder
from renderer.models.latent.cell_inputs import HAS_ACTOR
from renderer.models.latent.conditions import LAYOUT
from renderer.models.latent.model import LatentModel
from renderer.models.latent.recall import BELIEVED
from renderer.models.latent.transformer import Given, Transformer
from renderer.models.own_code import field_function, field_name, field_values
from renderer.models.sampling import PURE_NOISE
from training.train.dataset import RecordingDataset
from training.train.frame_crops import random_frames, to_images
from training.train.free_rollouts import free_rollout_losses
from training.train.latent_clips import LatentClips
from training.train.objective import Objective
from training.train.rollout_pool import RECALLED_SHARE, RolloutPool
from training.train.sketches import Sketcher, place_code
from training.train.stage import Run, Stage, check_has_autoencoder
from training.train.validation import log_rollouts

_TEACHER_SHARE = 0.08  # of a run that starts from nothing: until then every history is recorded
# Its own defaults for settings that it shares with the denoiser.
_DEFAULTS = {"history_dropout": 0.5, "history_noise": 0.06, "history_noise_share": 0.5, "action_dropout": 0.05}
_LATENT_RANGE = 6.7  # about that of a latent's luma, of which `history_noise` is a share
_NOISY, _LOG_SIGMAS = 0.15, (math.log(0.03), math.log(0.8))  # recorded examples at a later step's sigma
# How often each is hidden, for guidance, for maps that are not home, and for measuring what it is worth.
_DROPOUT = {PLACE_FIELDS["map_name"]: 0.06, PLACE_FIELDS["map"]: 0.02, PLACE_FIELDS["pose"]: 0.02, ("counters",): 0.03}
_CALIBRATION_FRAMES = 48
_TRUTH_TICS = 1.5  # at `history` a rollout leaves the recording, whose frame counts e times less after this long
_ERROR_FLOORS = 4e-3, 5e-4  # of the view and of the status bar; without them the log would care only for exact frames
_BAR, _ESTIMATE, _ACTOR_WEIGHT = 0.15, 0.4, 1.0  # the losses' weights


class Batch(NamedTuple):
    """The examples from the pool of rollouts come last."""

    vectors: NDArray[np.float32]
    past: Tensor  # (batch, context, channels, ROWS, COLUMNS)
    clean: Tensor
    sigma: Tensor
    has_state: Tensor
    has_estimate: Tensor  # it has the state, or a sketch
    sketches: list[NDArray[np.float32]]
    truth_weight: Tensor  # 1 where the recorded frame is the right answer, and falling to 0 as a rollout leaves it
    lanes: NDArray[np.int64]
    # More tics, for the estimate from the state alone. That costs little, and its table needs the most examples.
    more_vectors: NDArray[np.float32]
    more_clean: Tensor


class TransformerObjective(Objective):
    """Each step's prediction for a rollout is also that rollout's next frame, so long rollouts cost nothing more."""

    network: Transformer

    def __init__(
        self,
        network: Transformer,
        autoencoder: Autoencoder,
        belief: BeliefNetwork | None,
        run: Run,
        embedding: TexelEmbedding,
        teacher_steps: int,
    ) -> None:
        super().__init__()
        self.network, self._run, self._teacher_steps = network, run, teacher_steps
        self._clips = clips = LatentClips(run.play, embedding, network, autoencoder)
        self._validation = RecordingDataset(run.validation, embedding) if run.validation else clips.dataset
        self._model = LatentModel(network, autoencoder, clips.episodes[0].art, Grounding.STATE)
        self._sketcher = Sketcher(belief, clips)
        self.pool = RolloutPool(clips, network, run.experiment.batch, run.experiment.state_share, run.experiment.seed)
        self._settings = run.experiment.changed(**_DEFAULTS | run.experiment.model_dump(exclude_unset=True))
        self._followers = np.flatnonzero(~clips.starts_shot[:-1])
        self._with_states = np.flatnonzero(clips.has_states & network.config.knows_state)

    def batch(self, step: int) -> Batch:
        experiment, state, clips = self._run.experiment, PartialState(), self._clips
        size = experiment.batch // state.num_processes
        random = np.random.default_rng([experiment.seed, step, state.process_index])
        own = int(size * experiment.long_runs) * (step >= self._teacher_steps)
        lanes, recorded = self.pool.choose(step, own), size - own
        tics = np.append(random.choice(self._followers, recorded), self.pool.tics[lanes])
        has_state = (
            np.append(random.random(recorded) < experiment.state_share, self.pool.has_state[lanes])
            & clips.has_states[tics]
        )
        is_recorded, vectors, device = np.arange(size) < recorded, clips.vectors(tics), self.network.device
        past = torch.cat(
            [clips.latents(clips.before(tics[:recorded], self.network.config.context)), self.pool.past(lanes)]
        )

        has_past = ~(is_recorded & has_state & (random.random(size) < self._settings.history_dropout))
        noise = (
            _LATENT_RANGE
            * self._settings.history_noise
            * random.random(size) ** 2
            * (random.random(size) < self._settings.history_noise_share)
            * is_recorded
        )
        sigma = np.where(
            is_recorded & (random.random(size) < _NOISY), np.exp(random.uniform(*_LOG_SIGMAS, size)), PURE_NOISE
        )
        ages = np.append(np.zeros(recorded), self.pool.ages[lanes])
        for name, values in {"has_past": 1, "past_is_real": ages == 0, "past_noise": 10 * noise}.items():
            vectors[:, LAYOUT[name].start] = values * has_past
        lacks_actions = is_recorded & (random.random(size) < self._settings.action_dropout)
        recalls = np.append(random.random(recorded) < RECALLED_SHARE, self.pool.recalls(lanes))
        recalls &= ~has_state & self._sketcher.covers[tics]
        sketches = self._sketcher.sketches(vectors, recalls, ages == 0, random)
        _hide_fields(vectors, has_state, recalls, has_past, lacks_actions, random)
        truth_weights = np.where(has_state | recalls, 1, np.exp(-ages / _TRUTH_TICS))
        numbers = noise * has_past, has_past, sigma, has_state, has_state | recalls, truth_weights
        noise_level, shown, sigmas, stateful, has_estimate, truth_weight = (
            torch.tensor(each, dtype=torch.float32, device=device) for each in numbers
        )
        past = (past + noise_level.view(-1, 1, 1, 1, 1) * torch.randn_like(past)) * shown.view(-1, 1, 1, 1, 1)
        more = random.choice(self._with_states, size) if len(self._with_states) else tics[:0]
        return Batch(
            vectors,
            past,
            clips.latents(tics),
            sigmas,
            stateful,
            has_estimate,
            sketches,
            truth_weight,
            lanes,
            clips.vectors(more),
            clips.latents(more),
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        network, clean, sigma = self.network, batch.clean, batch.sigma.view(-1, 1, 1, 1)
        cache = network.keys_and_values(batch.past.flatten(0, 1)).unflatten(0, batch.past.shape[:2])
        given = Given(batch.past[:, 0], batch.past[:, 1], cache, *self._model.inputs_of(batch.vectors, batch.sketches))
        # Sampling starts from noise alone, so at that level the frame is left out here too.
        noisy = torch.randn_like(clean) * sigma + clean * (sigma < PURE_NOISE)
        drawn, moved = network(noisy, batch.sigma, prepared := network.prepare(given))
        errors, estimate_errors = (
            _log_error(each, clean, given.numbers) for each in (drawn, prepared.from_state.permute(0, 3, 1, 2))
        )
        losses = {
            "frame": (errors * batch.truth_weight).mean(),
            "estimate": _ESTIMATE * (estimate_errors * batch.has_estimate).mean(),
        }
        if len(batch.more_vectors):
            vector, entries, weights, numbers, _, sketches = self._model.inputs_of(batch.more_vectors)
            estimates = network.read(vector, entries, weights, numbers, sketches)[1].permute(0, 3, 1, 2)
            losses["estimate"] += _log_error(estimates, batch.more_clean, numbers).sum() / len(drawn)
        if count := len(batch.lanes):
            own, lanes = slice(-count, None), torch.from_numpy(batch.lanes).to(drawn.device)
            self.pool.advance(gather(lanes), gather(drawn[own].detach().contiguous()))
            free = free_rollout_losses(drawn[own], moved[own], batch.past[own, 0], clean[own])
            losses |= {name: (each * (1 - batch.truth_weight[own])).sum() / len(drawn) for name, each in free.items()}
        return losses

    def parameter_groups(self) -> list[dict[str, Any]]:
        layers = [each for name, each in self.network.named_parameters() if name != "table"]
        # An entry of the table is seldom seen, so it learns fast, and is not decayed in between.
        table = {"lr": 8 * self._run.experiment.rate, "betas": (0.9, 0.995), "eps": 1e-12, "weight_decay": 0}
        return [{"params": layers}, {"params": [self.network.table]} | table]

    def validate(self, average: Transformer, writer: SummaryWriter, step: int) -> None:
        title = "training" if self._validation is self._clips.dataset else "validation"
        for level in LatentModel.levels_of(average):
            models = {
                each.art: LatentModel(average, self._model.autoencoder, each.art, level, self._sketcher.belief)
                for each in self._validation.episodes
            }
            log_rollouts(models.__getitem__, self._validation, [level], writer, title, step)


class TransformerStage(Stage):
    name = "transformer"
    own_keys = ("transformer", "context", "long_runs", "fields", *_DEFAULTS)

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        start, asked = run.init.networks.get(self.name) if run.init else None, run.experiment.transformer
        check_has_autoencoder(run, self.name)
        context = {"context": max(run.experiment.context, 2)} if run.experiment.asks_for("context") else {}
        self._shape = context | asked.model_dump(exclude_unset=True)
        self._goes_on = start is not None and all(start.config[key] == value for key, value in self._shape.items())
        self._states = [each.state(0) for each in run.play if each.has_some_state and run.experiment.state_share]
        self._own_fields = [[name, self._size_of(name)] for name in run.experiment.fields]

    def _size_of(self, field: str) -> int:
        names = [*map(field_name, self.run.experiment.fields), *(each.name for each in LAYOUT.vector), *FIELDS]
        if names.count(field_name(field)) > 1:
            raise UserError(f"There is a field called {field_name(field)} already. Give the function another name.")
        if not self._states:
            raise UserError(f"The field {field} is for the state level, which this run does not train.")
        return len(field_values(field_function(field), self._states[0]))

    def objective(self, embedding: TexelEmbedding, networks: Mapping[str, Any]) -> Objective:
        """A transformer of another shape than the initial model's starts from nothing."""
        autoencoder, start = networks["autoencoder"].requires_grad_(False), networks.get(self.name)
        homes = [each.level for each in self._states if each.hidden.isdisjoint(PLACE_FIELDS)]
        about = {"home_maps": {str(map_code(each)): each.name for each in homes}, "knows_state": bool(self._states)}
        belief = networks.get("belief") if self._states else None
        belief = belief if belief and belief.config.map_code in map(place_code, self.run.play) else None
        about |= {"own_fields": self._own_fields, "recalls": belief is not None}
        frames = random_frames(self.run.play, np.random.default_rng(self.run.experiment.seed), _CALIBRATION_FRAMES)
        images = to_images(np.stack(frames), self.run.device)
        latents = autoencoder.encode(images)
        if start and self._goes_on:
            network = self.run.new_network(Transformer.from_config, config=start.config, **about)
            kept = start.state_dict()
            if [*map(list, start.config.own_fields)] != self._own_fields:
                kept.pop("embed_own", None)
            network.load_state_dict({name: kept.get(name, new) for name, new in network.state_dict().items()})
            network.warp.fit(latents, images)  # an earlier stage may have changed the latents
        else:
            network = self.run.new_network(Transformer, channels=autoencoder.channels, **self._shape, **about)
            network.calibrate(latents, images)
        if belief and not (start and self._goes_on and start.config.recalls):
            network.calibrate_recall(latents, images)
        teacher_steps = 0 if self._goes_on else math.ceil(self.schedule.steps * _TEACHER_SHARE)
        return TransformerObjective(network, autoencoder, belief, self.run, embedding, teacher_steps)


def _hide_fields(
    vectors: NDArray[np.float32],
    has_state: NDArray[np.bool_],
    recalls: NDArray[np.bool_],
    has_past: NDArray[np.bool_],
    lacks_actions: NDArray[np.bool_],
    random: np.random.Generator,
) -> None:
    """Leaves in each vector only what a stream at its level would be given or would believe, and now and then less."""
    for field in LAYOUT.vector:
        lacks_state = ~(has_state | recalls & (field.name in BELIEVED))
        rows = lacks_state if field.source == "state" else lacks_actions & (field.source == "actions")
        vectors[rows, LAYOUT[field.name]] = 0
    vectors[~has_state, LAYOUT.vector_size :] = 0  # a researcher's own fields
    for names, chance in _DROPOUT.items():
        rows = (random.random(len(vectors)) < chance) & has_state
        for name in names:
            vectors[rows, LAYOUT[name]] = 0
    for name in ("step", "motion", "previous_action"):
        vectors[~has_past, LAYOUT[name]] = 0
    vectors[~has_past, LAYOUT["turns"].start + 1] = 0
    vectors[~has_past, LAYOUT["previous_effects"]] = vectors[~has_past, LAYOUT["effects"]]


def _log_error(drawn: Tensor, clean: Tensor, numbers: Tensor) -> Tensor:
    """For each frame. The log lets a dark room count as much as a bright one. An actor's cells count for more."""
    errors = (drawn - clean).square().mean(1) * (1 + _ACTOR_WEIGHT * numbers[..., HAS_ACTOR])
    parts = zip(errors.split(VIEW_ROWS, 1), _ERROR_FLOORS, strict=True)
    view, bar = ((part.mean((1, 2)) / floor + 1).log() for part, floor in parts)
    return view + _BAR * bar
