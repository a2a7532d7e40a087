// The player's sound. Every version runs at once on one clock, and only one is turned up, so that
// switching keeps the position and leaves no gap. Joined to player.js by figures/player.py.

const FADE_S = 0.008;
const PAUSE_BETWEEN_S = 0.25;

/** What all players on the page share, however often this script is loaded. */
const shared = (window.asdPlayers ??= { context: null, players: new Set(), current: null });

function audioContext() {
  return (shared.context ??= new AudioContext());
}

function levels(buffer) {
  const samples = buffer.getChannelData(0);
  let peak = 0;
  let energy = 0;
  for (const value of samples) {
    peak = Math.max(peak, Math.abs(value));
    energy += value * value;
  }
  return { peak, rms: Math.sqrt(energy / samples.length) };
}

/** A Blackman-windowed sinc, long enough for its edges to be steep against the band's width. */
function bandPass(context, lowHz, highHz) {
  const rate = context.sampleRate;
  const half = Math.round(Math.min(8192, Math.max(256, (20 * rate) / (highHz - lowHz))));
  const kernel = context.createBuffer(1, 2 * half + 1, rate);
  const taps = kernel.getChannelData(0);
  const lowPass = (hz, n) => {
    const cycles = Math.min(hz / rate, 0.5);
    return n ? Math.sin(2 * Math.PI * cycles * n) / (Math.PI * n) : 2 * cycles;
  };
  for (let n = -half; n <= half; n++) {
    const angle = (Math.PI * n) / half;
    const taper = 0.42 + 0.5 * Math.cos(angle) + 0.08 * Math.cos(2 * angle);
    taps[n + half] = taper * (lowPass(highHz, n) - lowPass(lowHz, n));
  }
  const node = new ConvolverNode(context, { buffer: kernel, disableNormalization: true });
  return { node, delay: half };
}

/** The sound inside a box, at its true level, faded at both ends so that it loops quietly. */
async function cutOut(buffer, scale, start, box) {
  const rate = buffer.sampleRate;
  const length = Math.max(1, Math.round((box.end - box.start) * rate));
  const context = new OfflineAudioContext(1, length + 2 * 8192 + 1, rate);
  const source = new AudioBufferSourceNode(context, { buffer });
  let output = source.connect(new GainNode(context, { gain: scale }));
  let skip = 0;
  if (box.banded) {
    const { node, delay } = bandPass(context, box.low, box.high);
    output = output.connect(node);
    skip = delay;
  }
  output.connect(context.destination);
  const lead = Math.min(skip, Math.round(start * rate));
  source.start(0, Math.max(0, start - lead / rate));
  const rendered = (await context.startRendering()).getChannelData(0);
  const samples = rendered.slice(lead + skip, lead + skip + length);
  const fade = Math.min(Math.round(0.004 * rate), length >> 1);
  for (let i = 0; i < fade; i++) {
    samples[i] *= i / fade;
    samples[length - 1 - i] *= i / fade;
  }
  const result = new AudioBuffer({ length, sampleRate: rate });
  result.copyToChannel(samples, 0);
  return result;
}

class Sound {
  constructor(payload) {
    this.payload = payload;
    this.version = 0;
    this.matched = false;
    this.run = null;
    this.turn = 0;
  }

  decoded() {
    return (this.buffers ??= Promise.all(
      this.payload.versions.map(({ audio }) => {
        const bytes = Uint8Array.from(atob(audio), (character) => character.charCodeAt(0));
        return audioContext().decodeAudioData(bytes.buffer);
      }),
    ));
  }

  /** A box, or the whole, of every version, with the gains that make it comfortably loud. */
  async take(box) {
    const { versions, duration_s: duration, loudness } = this.payload;
    const whole = { start: 0, end: duration };
    const cut = box ?? whole;
    const starts = versions.map((_, index) => cut.starts?.[index] ?? cut.start);
    const buffers = await Promise.all(
      (await this.decoded()).map((b, i) => cutOut(b, versions[i].peak, starts[i], cut)),
    );
    const measured = buffers.map(levels);
    const most = measured.map(({ peak, rms }) =>
      Math.min(loudness.peak / peak, loudness.rms / rms, loudness.most_gain),
    );
    // Matched versions meet at the highest level that the peakiest of them can reach unclipped.
    const reach = measured.map(({ rms }, i) => (most[i] < loudness.most_gain ? most[i] * rms : 1));
    const matched = measured.map(({ rms }, i) => Math.min(Math.min(...reach) / rms, most[i]));
    return { buffers, starts, length: cut.end - cut.start, gain: Math.min(...most), matched };
  }

  gainOf(take, index) {
    return this.matched ? take.matched[index] : take.gain;
  }

  /** Plays from `from` seconds. With `inTurn`, the first version and then the second, once. */
  async play({ from = 0, box = null, loop = false, inTurn = false }, onEnd) {
    this.stop();
    const turn = this.turn;
    const context = audioContext();
    const prepared = box ? (box.take ??= this.take(box)) : (this.whole ??= this.take(null));
    const [take] = await Promise.all([prepared, context.resume()]);
    if (turn !== this.turn) return false;
    const begins = context.currentTime + 0.02;
    const inside = from - take.starts[this.version];
    const offset = !inTurn && inside > 0 && inside < take.length - 0.01 ? inside : 0;
    const voices = take.buffers.slice(0, inTurn ? 2 : undefined).map((buffer, index) => {
      const source = new AudioBufferSourceNode(context, { buffer, loop });
      const fader = new GainNode(context, { gain: 0 });
      source.connect(fader).connect(context.destination);
      source.start(begins + (inTurn ? index * (take.length + PAUSE_BETWEEN_S) : 0), offset);
      return { source, fader };
    });
    const run = (this.run = { take, voices, begins, offset, loop, inTurn });
    voices.at(-1).source.onended = () => {
      if (this.run !== run) return;
      this.stop();
      onEnd();
    };
    this.mix();
    return true;
  }

  mix() {
    const now = shared.context?.currentTime;
    this.run?.voices.forEach(({ fader }, index) => {
      const heard = this.run.inTurn || index === this.version;
      fader.gain.setTargetAtTime(heard ? this.gainOf(this.run.take, index) : 0, now, FADE_S / 3);
    });
  }

  /** Which version is heard, and where on its time axis. Null when nothing plays. */
  where() {
    if (!this.run) return null;
    const { take, voices, begins, offset, loop, inTurn } = this.run;
    let elapsed = offset + Math.max(0, shared.context.currentTime - begins);
    let version = this.version;
    if (inTurn) {
      version = Math.min(voices.length - 1, Math.floor(elapsed / (take.length + PAUSE_BETWEEN_S)));
      elapsed -= version * (take.length + PAUSE_BETWEEN_S);
    }
    const inside = loop ? elapsed % take.length : Math.min(elapsed, take.length);
    return { version, time: take.starts[version] + inside };
  }

  stop() {
    this.turn += 1;
    const now = shared.context?.currentTime;
    this.run?.voices.forEach(({ source, fader }) => {
      fader.gain.setTargetAtTime(0, now, FADE_S / 3);
      source.stop(now + 3 * FADE_S);
    });
    this.run = null;
  }
}
