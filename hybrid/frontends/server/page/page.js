// Sends keys, and shows frames and the state. Whatever the server says goes in as text, never as HTML.

import { playMusic, playSound, startSound } from "./sound.js";
import { listenToTouches } from "./touch.js";

const LEVELS = ["history", "state", "geometry", "materials"];
const CAMERAS = ["first", "third", "isometric"];
const NEW_GAME = ["engine", "skill", "map"];
const GOING_AWAY = 1001, ABNORMAL = 1006, SEATS_TAKEN = 1013; // why a socket was closed
const DEGREES_A_COUNT = 0.15, COUNTS_A_TOUCHED_PIXEL = 4, MOUSE_EVERY = 12, NEWS_FOR = 3500; // milliseconds
const $ = (id) => document.getElementById(id);
const view = $("view"), pen = view.getContext("2d", { alpha: false });
const address = new URL(`play${location.search}`, location.href);
address.protocol = address.protocol.replace("http", "ws");
// The server keeps this tab's game for a while under this name, so that a reload goes on with it.
sessionStorage.tab ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
address.searchParams.set("tab", sessionStorage.tab);
const socket = new WebSocket(address);
socket.binaryType = "arraybuffer";

const held = new Set(), pressedAt = new Map();
let number = 0, turn = 0, sentAt = 0, frames = 0, ending = null, trouble = null, showing = Promise.resolve();
let isPlaying = false, isChoosing = false, chosen = {}, explanations = {}, nextWeapon = 0;
// The latest keys' delays until their frames were drawn, in milliseconds.
export const delays = [];

const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const command = (type, text = "") => send({ type, text });
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
const fill = (id, names) => $(id).replaceChildren(...names.map((name) => new Option(name, name)));
const list = (id, rows) =>
  $(id).replaceChildren(...Object.entries(rows).flatMap(([name, value]) => [element("dt", name), element("dd", value)]));

function sendInput(weapon = 0) {
  const any = (...codes) => codes.some((code) => held.has(code));
  const run = any("ShiftLeft", "ShiftRight");
  send({
    type: "input", number: ++number, run, weapon, turn: Math.max(-180, Math.min(180, turn)),
    forward: any("KeyW", "ArrowUp") - any("KeyS", "ArrowDown"), strafe: any("KeyD") - any("KeyA"),
    spin: (any("ArrowLeft") - any("ArrowRight")) * (run ? 7 : 3.5),
    attack: any("Mouse0", "KeyF", "ControlLeft", "ControlRight"), use: any("KeyE", "Space", "Mouse2"), rewind: any("KeyR"),
  });
  turn = 0;
  sentAt = performance.now();
}

function setPlaying(wanted) {
  if (wanted === isPlaying || (wanted && (trouble || !chosen.map))) return;
  isPlaying = wanted;
  held.clear();
  pressedAt.clear();
  sendInput();
  command("pause", wanted ? "" : "yes");
  if (wanted) {
    startSound();
    document.activeElement.blur();
    // The keyboard alone is enough to play, so a browser may refuse this.
    if (matchMedia("(pointer: fine)").matches) view.requestPointerLock()?.catch(() => {});
  } else if (document.pointerLockElement) document.exitPointerLock();
  drawVeil();
}

function press(code) {
  if (code === "KeyT" || code === "Escape") {
    setPlaying(false);
    if (code === "KeyT") $("prompt").focus();
  } else if (code === "KeyM" || code === "Tab") command("automap");
  else if (code === "KeyX") command("compare");
  else if (code === "KeyQ") sendInput(nextWeapon);
  else if (code === "KeyC") command("camera", CAMERAS[($("camera").selectedIndex + 1) % CAMERAS.length]);
  else if (code === "KeyG") command("grounding", LEVELS.at($("grounding").valueAsNumber - 1));
  else if (ending && ["Enter", "Space", "KeyE"].includes(code)) command("next");
  else {
    held.add(code);
    sendInput(Number(/^Digit([1-7])$/.exec(code)?.[1] ?? 0));
    if (!ending) pressedAt.set(number, sentAt);
  }
}

function release(code) {
  if (held.delete(code)) sendInput();
}

function drawVeil() {
  $("veil").hidden = isPlaying && !ending && !trouble;
  $("veil").className = ending || trouble ? "" : "paused"; // a strip, so that a prompt's result can be seen
  $("heading").textContent = trouble?.heading || ending?.heading || "Click or press Enter to play";
  const hasRows = ending && Object.keys(ending.rows).length;
  $("hint").textContent = trouble?.advice ?? (ending ? `Enter or tap: go on${hasRows ? " · hold R: rewind" : ""}` : "");
  $("story").textContent = (!trouble && ending?.text) || "";
  list("tally", (!trouble && ending?.rows) || {});
}

async function showFrame(data) {
  const shown = new DataView(data).getUint32(0, true);
  const picture = await createImageBitmap(new Blob([new Uint8Array(data, 4)], { type: "image/jpeg" }));
  if (view.width !== picture.width) view.width = picture.width; // two levels side by side are twice as wide
  pen.drawImage(picture, 0, 0);
  picture.close();
  frames++;
  for (const [each, when] of pressedAt) {
    if (each <= shown && pressedAt.delete(each)) delays.push(performance.now() - when);
  }
  delays.splice(0, delays.length - 200);
  send({ type: "shown" });
}

function answer(line) {
  $("answers").append(element("div", line));
  if ($("answers").childElementCount > 100) $("answers").firstElementChild.remove();
  $("answers").scrollTop = $("answers").scrollHeight;
}

function explain() {
  for (const name of ["grounding", "camera", "engine"]) {
    $(`about-${name}`).textContent = explanations[name === "engine" ? $(name).value : chosen[name]] ?? "";
  }
}

function showProgress(title, share) {
  $("busy").hidden = !title;
  $("doing").textContent = title ?? "";
  if (typeof share === "number") $("progress").value = share;
  else $("progress").removeAttribute("value");
}

function showReport(report) {
  explanations = report.explanations ?? explanations;
  if (report.maps) fill("map", report.maps);
  if (report.saves?.length) {
    $("saves").replaceChildren(...report.saves.map(([slot, summary]) => new Option(summary, slot)));
    $("load").disabled = false;
  }
  report.answer?.forEach(answer);
  report.sounds?.forEach((sound) => playSound(...sound));
  for (const line of report.news ?? []) {
    const own = $("news").appendChild(element("div", line));
    setTimeout(() => own.remove(), NEWS_FOR);
  }
  if (report.progress) showProgress(...report.progress);
  if (!report.state) return;
  const { choices, rows, captions, music } = report.state;
  $("captions").replaceChildren(...captions.map((text) => element("div", text)));
  playMusic($("music").checked ? music : "", isPlaying);
  list("state", rows);
  ({ choices: chosen, nextWeapon } = report.state);
  for (const name of isChoosing ? ["camera"] : ["camera", ...NEW_GAME]) {
    if (document.activeElement !== $(name)) $(name).value = choices[name];
  }
  explain();
  if (document.activeElement !== $("grounding")) $("grounding").value = LEVELS.indexOf(choices.grounding);
  $("level").textContent = choices.grounding;
  ending = report.state.ending;
  drawVeil();
}

socket.onmessage = ({ data }) => {
  if (typeof data === "string") showReport(JSON.parse(data));
  else showing = showing.then(() => showFrame(data));
};
socket.onclose = ({ code, reason }) => {
  setPlaying(false);
  showProgress();
  playMusic("", false);
  trouble = [GOING_AWAY, ABNORMAL].includes(code)
    ? { heading: "The server has gone", advice: "If it has stopped, run hybrid-doom serve again and open its new link." }
    : { heading: reason, advice: code === SEATS_TAKEN ? "Try again when another player has left." : "Reload the page." };
  drawVeil();
};

fill("skill", ["1", "2", "3", "4", "5"]);
fill("engine", ["vizdoom", "native"]);
fill("camera", CAMERAS);
$("camera").onchange = () => command("camera", $("camera").value);
for (const name of NEW_GAME) {
  $(name).onchange = () => {
    isChoosing = true;
    explain();
  };
}
$("new").onclick = () => {
  if (!confirm("Start a new game? What you have not saved of this one will be lost.")) return;
  for (const name of NEW_GAME) if (name === "map" || $(name).value !== chosen[name]) command(name, $(name).value);
  isChoosing = false;
};
for (const button of document.querySelectorAll("[data-type]")) {
  button.onclick = () => command(button.dataset.type, button.dataset.text);
}
$("grounding").onchange = () => command("grounding", LEVELS[$("grounding").valueAsNumber]);
$("load").onclick = () => command("load", $("saves").value);
$("fullscreen").onclick = () => document.documentElement.requestFullscreen();
$("console").onsubmit = (event) => {
  event.preventDefault();
  answer(`> ${$("prompt").value}`);
  command("prompt", $("prompt").value);
  $("prompt").value = "";
};
$("veil").onclick = () => {
  if (ending && isPlaying) command("next");
  setPlaying(true);
};
listenToTouches($("stage"), (code) => {
  if (code !== "Escape") setPlaying(true);
  press(code);
}, release, (pixels) => {
  if (isPlaying) turn -= pixels * COUNTS_A_TOUCHED_PIXEL * DEGREES_A_COUNT;
});

document.addEventListener("pointerlockchange", () => document.pointerLockElement || setPlaying(false));
addEventListener("blur", () => setPlaying(false));
// Ctrl fires and W walks, and a browser closes the tab at both.
addEventListener("beforeunload", (event) => isPlaying && event.preventDefault());
addEventListener("keydown", (event) => {
  if (/^F\d/.test(event.code)) return;
  if (!isPlaying) {
    if (event.code === "Escape") document.activeElement.blur();
    const isInAControl = event.target.matches("input, select, button");
    if (isInAControl || event.ctrlKey || event.metaKey || !["Enter", "KeyR", "KeyT"].includes(event.code)) return;
    if (event.code !== "KeyT") setPlaying(true);
  }
  event.preventDefault();
  if (!event.repeat) press(event.code);
});
addEventListener("keyup", (event) => release(event.code));
addEventListener("mousedown", (event) => document.pointerLockElement && press(`Mouse${event.button}`));
addEventListener("mouseup", (event) => release(`Mouse${event.button}`));
addEventListener("mousemove", (event) => {
  if (document.pointerLockElement) turn -= event.movementX * DEGREES_A_COUNT;
});
// A mouse can report a thousand times a second, which is more than the server allows.
setInterval(() => turn && sendInput(), MOUSE_EVERY);
setInterval(() => {
  const delay = delays.length ? `, key to frame ${delays.at(-1).toFixed(0)} ms` : "";
  $("speed").textContent = `${frames} frames a second${delay}`;
  frames = 0;
}, 1000);
