// The microphone, sample for sample: no encoder, and none of the browser's help for speech.

const PROCESSING = {
  autoGainControl: "automatic gain",
  noiseSuppression: "noise suppression",
  echoCancellation: "echo cancelling",
  voiceIsolation: "voice isolation",
};
const BLOCK_SAMPLES = 2048;
const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  block = new Float32Array(${BLOCK_SAMPLES});
  filled = 0;
  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});`;

/** Calls `onBlock(samples)` until it is closed, and `onLost()` if the sound stops by itself. */
async function openMicrophone(deviceId, onBlock, onLost) {
  const off = Object.fromEntries(Object.keys(PROCESSING).map((name) => [name, false]));
  // Asked for one channel, a browser mixes two, and opposite polarities cancel.
  const audio = { ...off, channelCount: { ideal: 2 }, ...(deviceId && { deviceId: { exact: deviceId } }) };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const [track] = stream.getAudioTracks();
  const settings = track.getSettings();
  let context;
  const close = () => {
    track.onended = track.onmute = null;
    track.stop();
    if (context) context.onstatechange = null;
    context?.close();
  };
  try {
    // At the microphone's own rate, nothing is resampled.
    context = new AudioContext({ sampleRate: settings.sampleRate, latencyHint: "playback" });
    const script = URL.createObjectURL(new Blob([TAP], { type: "text/javascript" }));
    await context.audioWorklet.addModule(script);
    URL.revokeObjectURL(script);
    const firstChannel = { channelCount: 1, channelCountMode: "explicit", channelInterpretation: "discrete" };
    const tap = new AudioWorkletNode(context, "tap", firstChannel);
    tap.port.onmessage = ({ data }) => track.readyState === "live" && onBlock(data);
    context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
    await context.resume();
  } catch (error) {
    close();
    throw error;
  }
  track.onended = track.onmute = context.onstatechange = () => {
    if (track.readyState !== "live" || track.muted || context.state !== "running") onLost();
  };
  return { close, rate: context.sampleRate, deviceId: settings.deviceId, processing: processingOf(settings) };
}

/** Browsers may ignore what is asked of them, so this reads back what they did. */
function processingOf(settings) {
  const names = Object.keys(PROCESSING);
  const on = names.filter((name) => settings[name]);
  // A browser with no word for voice isolation has none.
  const untold = names.filter((name) => settings[name] === undefined && name !== "voiceIsolation");
  const list = (some) => new Intl.ListFormat("en-GB").format(some.map((name) => PROCESSING[name]));
  return { on: list(on), untold: list(untold) };
}

function microphoneProblem(error) {
  if (!window.isSecureContext) {
    return "Browsers give the microphone only to a page on HTTPS, or on the computer that you sit at.";
  }
  const gone = "No microphone was found. Plug one in, and try again.";
  return {
    NotAllowedError: "The microphone is blocked. Allow it in the browser's settings for this page, and try again.",
    NotFoundError: gone,
    OverconstrainedError: "That microphone is gone. Plug it in again, or choose another.",
    NotReadableError: "The microphone could not be opened. Close any other program that is using it.",
  }[error.name] ?? `The microphone could not be opened (${error.message}).`;
}

/** A float WAV. Its GUANO chunk holds the time, so the file keeps that however late it is sent. */
function wavFile(blocks, rate, started) {
  const text = (words) => new TextEncoder().encode(words);
  const chunk = (name, parts) => {
    const size = parts.reduce((sum, part) => sum + part.byteLength, 0);
    return [text(name), Uint32Array.of(size), ...parts, new Uint8Array(size % 2)];
  };
  const [float, channels, bytes] = [3, 1, 4];
  const format = [Uint16Array.of(float, channels), Uint32Array.of(rate, rate * bytes), Uint16Array.of(bytes, 8 * bytes)];
  const stamp = text(`GUANO|Version: 1.0\nTimestamp: ${started.toISOString()}\n`);
  const chunks = [...chunk("fmt ", format), ...chunk("guan", [stamp]), ...chunk("data", blocks)];
  return new Blob(chunk("RIFF", [text("WAVE"), ...chunks]), { type: "audio/wav" });
}
