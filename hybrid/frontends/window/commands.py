"""What the keys do that are not moves."""

from typing import TYPE_CHECKING

from hybrid.frontends.window.settings import Settings
from hybrid.home import new_in_data_folder
from hybrid.session.demos import DemoRecorder
from hybrid.session.session import new_dream
from hybrid.session.slots import QUICK
from renderer.conditions.grounding import Grounding

if TYPE_CHECKING:
    from hybrid.frontends.window.window import Window

_HELP = (
    "{forward} {left} {back} {right} and mouse: move    {fire}: fire    {use}: use    {run}: run    1-7: weapon\n"
    "{console}: type a prompt    hold {rewind}: rewind    {automap}: map    {camera}: camera    {new_dream}: dream\n"
    "{quick_save}: save    {quick_load}: load    {screenshot}: screenshot    {clip}: clip    {grounding}: grounding    "
    "{side_by_side}: side by side\n{help}: this help    ESC: menu"
)
_ZOOM = 1.4


def help_text(settings: Settings) -> str:
    return _HELP.format(**{deed: names[0].upper() if names else "(no key)" for deed, names in settings.keys.items()})


def obey(window: "Window", deed: str) -> str | None:
    """Returns what to tell the player."""
    session, game = window.session, window.session.game
    match deed:
        case "help":
            return help_text(window.settings)
        case "pause":
            window.open_menu()
        case "console":
            window.console.show(True)
        case "side_by_side":
            window.shows_stages = not window.shows_stages
        case "automap":
            session.shows_map = not session.shows_map
        case "zoom_in" | "zoom_out":
            session.automap.zoom(_ZOOM if deed == "zoom_in" else 1 / _ZOOM)
        case "camera":
            return session.next_camera()
        case "grounding":
            game.grounding = Grounding((Grounding.named(game.grounding) - 1) % len(Grounding)).label
            return f"Grounding: {game.grounding}"
        case "new_dream":
            game.dream = new_dream()
            return f"Dream {game.dream}"
        case "learned_art":
            game.dream = None
            return "The learned art"
        case "quick_save":
            window.save(QUICK)
        case "quick_load":
            window.load(session.slots.path(QUICK))
        case "fullscreen":
            wanted = not window.settings.fullscreen
            window.change_settings(lambda settings: settings.changing(fullscreen=wanted))
        case "screenshot":
            return f"Wrote {window.captures.screenshot(session.frame())}"
        case "clip":
            window.captures.clip()
        case "demo" if session.demo:
            session.demo.write()  # if that fails, the recording goes on and nothing is lost
            demo, session.demo = session.demo, None
            return f"Wrote {demo.path}"
        case "demo":
            session.demo = DemoRecorder(game, new_in_data_folder("demo", ".demo"))
            return "Recording a demo. The same key ends it."
    return None
