// Music, and sound effects, each fetched once. A browser lets them play only after a click.

const buffers = new Map();
export const music = Object.assign(new Audio(), { loop: true, volume: 0.5 });
let context = null, tune = "";

export function startSound() {
  context ??= new AudioContext();
}

export async function playSound(lump, left, right) {
  if (!context) return;
  if (!buffers.has(lump)) {
    const fetched = fetch(`sounds/${encodeURIComponent(lump)}${location.search}`).then((answer) => answer.arrayBuffer());
    buffers.set(lump, fetched.then((data) => context.decodeAudioData(data)).catch(() => null));
  }
  const buffer = await buffers.get(lump);
  if (!buffer) return;
  const source = new AudioBufferSourceNode(context, { buffer });
  const gain = new GainNode(context, { gain: 0.5 * Math.max(left, right) });
  const pan = new StereoPannerNode(context, { pan: (right - left) / (left + right || 1) });
  source.connect(gain).connect(pan).connect(context.destination);
  source.start();
}

export function playMusic(name, isPlaying) {
  if (!name || !isPlaying) return music.pause();
  if (name !== tune) music.src = `music/${encodeURIComponent(tune = name)}${location.search}`;
  // The server may have no sound font, and the game is then played without music.
  if (music.paused && !music.error) music.play().catch(() => {});
}
