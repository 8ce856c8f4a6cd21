"""Shows a recording's own frames, in a window or as a video."""

from pathlib import Path

import pygame

from hybrid.session.recorders import video_file
from logic.io.outputs import check_output_file
from logic.world.action import TICS_PER_SECOND
from logic.world.camera import HEIGHT, WIDTH
from training.record.episode import Episode

_JUMPS = {pygame.K_LEFT: -TICS_PER_SECOND, pygame.K_RIGHT: TICS_PER_SECOND, pygame.K_COMMA: -1, pygame.K_PERIOD: 1}


def write_video(episode: Episode, path: Path, overwrite: bool = False) -> None:
    path = check_output_file(path, overwrite, [episode.path])
    with video_file(path) as film:
        for index in range(len(episode)):
            film(episode.frame(index))


def show(episode: Episode) -> None:
    """Plays the frames until the window is closed, and stays on the last one."""
    screen = pygame.display.set_mode((3 * WIDTH, 3 * HEIGHT), pygame.RESIZABLE)
    clock, index, paused = pygame.time.Clock(), 0, False
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else 0
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return
            paused ^= key == pygame.K_SPACE
            index += _JUMPS.get(key, 0)
        index = max(min(index, len(episode) - 1), 0)
        picture = pygame.image.frombytes(episode.frame(index).tobytes(), (WIDTH, HEIGHT), "RGB")
        screen.blit(pygame.transform.scale(picture, screen.get_size()))
        pygame.display.set_caption(
            f"{episode.path.name}  {index + 1}/{len(episode)}  {episode.action(index).to_json()}"
        )
        pygame.display.flip()
        clock.tick(TICS_PER_SECOND)
        index += not paused
