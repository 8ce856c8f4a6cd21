"""One real server on loopback, with a program and with Chromium as its clients."""

import asyncio
import io
import json
import shutil
import signal
import time
import wave
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest

from hybrid.frontends.server.connection import MAX_UNSHOWN
from logic.wad.stack import pack_wad
from tests.rooms import room_text
from training.benchmarks.browser import begin_playing, chromium_page, serving

MARKUP = "<B>X</B>"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    maps = [(name, room_text().encode()) for name in ("MAP01", MARKUP)]
    lumps = [lump for name, text in maps for lump in ((name, b""), ("TEXTMAP", text), ("ENDMAP", b""))]
    (wad := tmp_path_factory.mktemp("served") / "rooms.wad").write_bytes(pack_wad(lumps))
    with serving("--wad", wad, "--players", 2) as (link, server):
        process = psutil.Process(server.pid)
        yield link, process
        engines = process.children(recursive=True)
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0 and not psutil.wait_procs(engines, 10)[1]


def seats(server):
    found = []
    for child in server.children():
        with suppress(psutil.Error):
            found += [child] * ("--multiprocessing-fork" in child.cmdline())
    return found


@pytest.fixture
def link(served):
    """Each test's games must be freed once it has gone."""
    yield served[0]
    deadline = time.monotonic() + 30
    while len(seats(served[1])) > 1:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@asynccontextmanager
async def seat(link, **options):
    async with aiohttp.ClientSession() as client, client.ws_connect(link.replace("/?", "/play?"), **options) as socket:
        yield socket


async def closing_code(socket):
    async with asyncio.timeout(30):
        async for _ in socket:
            pass
    return socket.close_code


def test_it_listens_on_loopback_alone(served):
    assert {each.laddr.ip for each in served[1].net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_wrong_token_or_another_origin_is_turned_away(link):
    async def run():
        for address, options in ((link[:-1], {}), (link + "é", {}), (link, {"origin": "http://127.0.0.1:1"})):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                async with seat(address, **options):
                    pass
        async with aiohttp.ClientSession(f"http://{urlsplit(link).netloc}") as client:
            assert [(await client.get(path)).status for path in ("/", "/sounds/DSPISTOL", "/app.py")] == [403, 403, 404]

    asyncio.run(run())


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        (["x" * 5000], 1009),
        (["not JSON"], 1008),
        (['{"type": "input", "number": 1, "forward": NaN}'], 1008),
        (['{"type": "automap"}'] * 30, 1008),
    ],
)
def test_a_message_that_breaks_a_limit_closes_its_socket(link, messages, code):
    async def run():
        async with seat(link) as socket:
            await socket.receive_json()
            for message in messages:
                await socket.send_str(message)
            return await closing_code(socket)

    assert asyncio.run(run()) == code


def test_there_are_only_so_many_seats(link):
    async def run():
        async with seat(link) as first, seat(link) as second, seat(link) as third:
            assert await closing_code(third) == 1013
            assert "MAP01" in (await first.receive_json())["maps"] and await second.receive_json()

    asyncio.run(run())


def test_a_tab_plays_on_while_anothers_process_stands_still_and_that_ones_end_is_named(served, link):
    async def run():
        async with seat(link) as first, seat(link) as second, asyncio.timeout(120):
            await first.receive_json(), await second.receive_json()
            stalled = min(seats(served[1]), key=psutil.Process.create_time)
            stalled.suspend()
            await second.send_json({"type": "pause"})
            for _ in range(3 * MAX_UNSHOWN):
                while (await second.receive()).type != aiohttp.WSMsgType.BINARY:
                    pass
                await second.send_json({"type": "shown"})
            stalled.kill()
            while (message := await first.receive()).type != aiohttp.WSMsgType.CLOSE:
                pass
            return message.extra

    assert asyncio.run(run()) == "The process that ran this game has ended."


def test_a_tune_is_served_as_sound_and_no_other_lump_is(link):
    async def run():
        async with aiohttp.ClientSession() as client:
            tune, other = [await client.get(link.replace("/?", f"/music/{name}?")) for name in ("D_RUNNIN", "PLAYPAL")]
            return await tune.read(), other.status

    file, status = asyncio.run(run())
    with wave.open(io.BytesIO(file)) as sound:
        assert sound.getnframes() > 60 * sound.getframerate() and any(sound.readframes(10**5)) and status == 404


def test_a_slow_client_loses_frames_and_its_game_goes_on(link):
    async def run():
        async with seat(link) as socket, asyncio.timeout(60):
            frames, tic = 0, 0
            while tic < 30:
                await socket.send_json({"type": "pause"})
                while (message := await socket.receive()).type == aiohttp.WSMsgType.BINARY:
                    frames += 1
                tic = json.loads(message.data).get("state", {"rows": {"tic": tic}})["rows"]["tic"]
                await asyncio.sleep(0.2)
            return frames

    assert asyncio.run(run()) == MAX_UNSHOWN


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_plays_it_and_users_text_stays_text(link):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with chromium_page() as page:
        errors = []
        page.on("pageerror", errors.append)
        begin_playing(page, link)
        assert page.evaluate("document.pointerLockElement.id") == "view"
        page.keyboard.down("w")
        expect(page.locator("#state")).to_contain_text("240, 0")  # against the far wall
        page.keyboard.up("w")
        page.keyboard.press("g")
        expect(page.locator("#level")).to_have_text("geometry")
        assert page.evaluate("view.getContext('2d').getImageData(0, 0, 320, 240).data.some((v, i) => i % 4 < 3 && v)")
        page.keyboard.press("x")
        expect(page.locator("#captions")).to_contain_text("history: ")
        expect(page.locator("#view")).to_have_attribute("width", "640")
        page.evaluate("import('./sound.js').then((sound) => { window.tune = sound.music; })")
        page.wait_for_function("() => tune.duration > 60 && !tune.paused")
        page.keyboard.press("t")
        page.locator("#prompt").fill(f"/{MARKUP}")
        page.locator("#prompt").press("Enter")
        expect(page.locator("#answers")).to_contain_text(MARKUP)
        expect(page.locator("#map")).to_contain_text(MARKUP)
        assert not page.locator("b").count() and not errors


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_keyboard_alone_plays_a_small_page_and_the_game_outlives_a_reload_and_the_map_list(link):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with chromium_page() as page:
        page.set_viewport_size({"width": 800, "height": 600})
        page.goto(link)
        expect(page.locator("#state")).to_contain_text("50 bullets")
        for part in ("#view", "#prompt"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        page.keyboard.press("Enter"), page.keyboard.press("Control", delay=100)
        expect(page.locator("#state")).to_contain_text("49 bullets")
        page.keyboard.press("Escape")
        for key in ["ArrowDown", "ArrowUp"] * 30 + ["ArrowDown"]:
            page.locator("#map").press(key)
        page.click("#new")  # playwright answers no
        page.reload()
        expect(page.locator("#state")).to_contain_text("49 bullets")
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#new")
        expect(page.locator("#state")).to_contain_text("50 bullets")
        phone = page.context.browser.new_context(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
        (other := phone.new_page()).goto(link)
        expect(other.locator("#state")).to_contain_text("50 bullets")
        other.get_by_text("Fire", exact=True).tap()
        expect(other.locator("#state")).to_contain_text("49 bullets")
