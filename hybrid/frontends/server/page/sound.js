// Sound effects, each fetched once. A browser lets them play only after a click.

const buffers = new Map();
let context = null;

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
