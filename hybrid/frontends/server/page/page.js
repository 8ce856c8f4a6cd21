// Sends keys, and shows frames and the state. Whatever the server says goes in as text, never as HTML.

import { playSound, startSound } from "./sound.js";

const LEVELS = ["history", "state", "geometry", "materials"];
const CAMERAS = ["first", "third", "isometric"];
const CHOICES = ["map", "skill", "engine", "camera"];
const DEGREES_A_COUNT = 0.15, MOUSE_EVERY = 12, NEWS_FOR = 3500; // milliseconds
const $ = (id) => document.getElementById(id);
const view = $("view"), pen = view.getContext("2d", { alpha: false });
const address = new URL(`play${location.search}`, location.href);
address.protocol = address.protocol.replace("http", "ws");
const socket = new WebSocket(address);
socket.binaryType = "arraybuffer";

const held = new Set(), pressedAt = new Map();
let number = 0, turn = 0, sentAt = 0, frames = 0, ending = null, trouble = "", showing = Promise.resolve();
// The latest keys' delays until their frames were drawn, in milliseconds.
export const delays = [];

const isPlaying = () => document.pointerLockElement === view;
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
    attack: any("Mouse0", "KeyF"), use: any("KeyE", "Space", "Mouse2"), rewind: any("KeyR"),
  });
  turn = 0;
  sentAt = performance.now();
}

function press(code) {
  if (code === "KeyT") {
    document.exitPointerLock();
    $("prompt").focus();
  } else if (code === "KeyM") command("automap");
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
  $("veil").hidden = isPlaying() && !ending && !trouble;
  $("heading").textContent = trouble || ending?.heading || "Click to play";
  $("hint").textContent = trouble ? "Reload the page for a new game." : !ending ? ""
    : !isPlaying() ? "Click, then Enter: go on" : Object.keys(ending.rows).length ? "Enter: go on · hold R: rewind" : "Enter: go on";
  $("story").textContent = (!trouble && ending?.text) || "";
  list("tally", (!trouble && ending?.rows) || {});
}

async function showFrame(data) {
  const shown = new DataView(data).getUint32(0, true);
  const picture = await createImageBitmap(new Blob([new Uint8Array(data, 4)], { type: "image/jpeg" }));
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

function showReport(report) {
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
  if (!report.state) return;
  const { choices, rows } = report.state;
  list("state", rows);
  for (const name of CHOICES) if (document.activeElement !== $(name)) $(name).value = choices[name];
  if (document.activeElement !== $("grounding")) $("grounding").value = LEVELS.indexOf(choices.grounding);
  $("level").textContent = choices.grounding;
  ending = report.state.ending;
  drawVeil();
}

socket.onmessage = ({ data }) => {
  if (typeof data === "string") showReport(JSON.parse(data));
  else showing = showing.then(() => showFrame(data));
};
socket.onclose = ({ reason }) => {
  trouble = reason || "The server has gone.";
  document.exitPointerLock();
  drawVeil();
};

fill("skill", ["1", "2", "3", "4", "5"]);
fill("engine", ["vizdoom", "native"]);
fill("camera", CAMERAS);
for (const name of CHOICES) $(name).onchange = () => command(name, $(name).value);
for (const button of document.querySelectorAll("[data-type]")) {
  button.onclick = () => command(button.dataset.type, button.dataset.text);
}
$("grounding").onchange = () => command("grounding", LEVELS[$("grounding").valueAsNumber]);
$("load").onclick = () => command("load", $("saves").value);
$("fullscreen").onclick = () => $("stage").requestFullscreen();
$("console").onsubmit = (event) => {
  event.preventDefault();
  answer(`> ${$("prompt").value}`);
  command("prompt", $("prompt").value);
  $("prompt").value = "";
};
$("veil").onclick = () => {
  startSound();
  document.activeElement.blur();
  if (!trouble) view.requestPointerLock();
};

document.addEventListener("pointerlockchange", () => {
  held.clear();
  pressedAt.clear();
  sendInput();
  command("pause", isPlaying() ? "" : "yes");
  drawVeil();
});
addEventListener("keydown", (event) => {
  if (!isPlaying() || /^F\d/.test(event.code)) return;
  event.preventDefault();
  if (!event.repeat) press(event.code);
});
addEventListener("keyup", (event) => release(event.code));
addEventListener("mousedown", (event) => isPlaying() && press(`Mouse${event.button}`));
addEventListener("mouseup", (event) => release(`Mouse${event.button}`));
addEventListener("mousemove", (event) => {
  if (isPlaying()) turn -= event.movementX * DEGREES_A_COUNT;
});
// A mouse can report a thousand times a second, which is more than the server allows.
setInterval(() => turn && sendInput(), MOUSE_EVERY);
setInterval(() => {
  const delay = delays.length ? `, key to frame ${delays.at(-1).toFixed(0)} ms` : "";
  $("speed").textContent = `${frames} frames a second${delay}`;
  frames = 0;
}, 1000);
