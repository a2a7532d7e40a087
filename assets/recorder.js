// The recorder of the Record page and of the phone page. It needs recorder_capture.js.

const LENGTHS_S = [10, 20, 30, 60];
const SHORTEST_S = 2;
const SETTLING_S = 0.5; // A microphone wakes with a thump or a gap, and the button makes a sound.
const FLOOR_DB = -80;
const QUIET_DB = -60;
const FULL_SCALE = 0.999;
const CLIPPING_SHOWN_MS = 2000;
const RECORDER_HTML = `
  <div class="choices">
    <label>Length <select class="length">
      ${LENGTHS_S.map((seconds) => `<option value="${seconds}">${seconds} s</option>`).join("")}
    </select></label>
    <label class="devices" hidden>Microphone <select class="device"></select></label>
  </div>
  <div class="buttons">
    <button class="record" type="button"></button>
    <button class="other" type="button"></button>
  </div>
  <div class="row"><span>Level</span>
    <div class="bar level" role="meter" aria-label="Peak level" aria-valuemin="${FLOOR_DB}" aria-valuemax="0"><i></i></div>
    <span class="figure decibels"></span></div>
  <div class="row"><span>Time</span><div class="bar time"><i></i></div><span class="figure seconds"></span></div>
  <p class="warning" role="alert"></p>
  <p class="processing"></p>`;

class Recorder {
  /** `subject()` is asked as a take starts, and its answer goes with the take to `onTake`. */
  constructor(host, { subject, onTake }) {
    Object.assign(this, { subject, onTake, state: "off", clippedAt: -Infinity, level: FLOOR_DB });
    this.root = Object.assign(document.createElement("div"), { className: "asd-recorder", innerHTML: RECORDER_HTML });
    host.append(this.root);
    this.part("record").onclick = () => (this.state === "recording" ? this.finish() : this.open(true));
    this.part("other").onclick = () => (this.state === "off" ? this.open(false) : this.close());
    this.part("device").onchange = ({ target }) => {
      localStorage.setItem("asd-microphone", target.value);
      this.close();
    };
    this.draw();
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  async open(records) {
    this.say("warning", "");
    if (this.state === "off") {
      this.state = "opening";
      this.draw();
      try {
        const chosen = localStorage.getItem("asd-microphone");
        const lost = () => this.close("The microphone was cut off. Nothing was kept, so record again.");
        this.microphone = await openMicrophone(chosen, (block) => this.hear(block), lost);
      } catch (error) {
        this.close(microphoneProblem(error));
        if (error.name === "OverconstrainedError") this.listDevices("");
        return;
      }
      this.state = "listening";
      this.listDevices(this.microphone.deviceId);
      this.tellOfProcessing();
    }
    if (records) {
      const { rate } = this.microphone;
      const wanted = this.part("length").value * rate;
      this.take = { subject: this.subject(), blocks: [], wanted, count: 0, settling: SETTLING_S * rate };
      this.state = "recording";
      // A phone that falls asleep stops its microphone.
      this.awake = navigator.wakeLock?.request("screen").catch(() => null);
    }
    this.draw();
  }

  hear(block) {
    if (!this.root.isConnected) return this.close();
    const peak = block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    // It falls slowly, so that a short stroke can be read.
    this.level = Math.max(20 * Math.log10(peak), this.level - 1, FLOOR_DB);
    const take = this.take;
    if (take?.settling > 0) {
      take.settling -= block.length;
    } else {
      if (peak >= FULL_SCALE) this.clippedAt = performance.now();
      if (take) {
        take.started ??= new Date();
        take.blocks.push(block.subarray(0, take.wanted - take.count));
        take.count += take.blocks.at(-1).length;
        take.clipped ||= peak >= FULL_SCALE;
        if (take.count === take.wanted) return this.finish();
      }
    }
    this.say("warning", this.levelWarning());
    this.draw();
  }

  levelWarning() {
    if (this.take?.clipped || performance.now() - this.clippedAt < CLIPPING_SHOWN_MS) {
      return "Too loud: the sound is clipping. Lower the microphone's gain, or move it further away.";
    }
    const isQuiet = this.level < QUIET_DB && !(this.take?.settling > 0);
    return isQuiet ? "Very quiet. Check that the right microphone is chosen and is not muted." : "";
  }

  finish() {
    const { subject, blocks, count, started, clipped } = this.take;
    const { rate, processing } = this.microphone;
    if (count < SHORTEST_S * rate) return this.close(`Under ${SHORTEST_S} seconds is too short, so nothing was kept.`);
    this.close(clipped ? this.levelWarning() : "");
    const file = wavFile(blocks, rate, started);
    this.onTake({ ...subject, id: started.toISOString(), file, processing: processing.on });
  }

  close(warning = "") {
    this.microphone?.close();
    this.awake?.then((lock) => lock?.release());
    Object.assign(this, { microphone: null, take: null, awake: null, state: "off", level: FLOOR_DB, clippedAt: -Infinity });
    this.say("warning", warning);
    this.draw();
  }

  /** Browsers name the microphones only once one has been allowed. */
  async listDevices(inUse) {
    const devices = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "audioinput");
    this.part("device").replaceChildren(...devices.map(({ label, deviceId }) => new Option(label, deviceId)));
    this.part("device").value = inUse;
    this.part("devices").hidden = Boolean(inUse) && devices.length < 2;
  }

  tellOfProcessing() {
    const { rate, processing: { on, untold } } = this.microphone;
    let words = "Automatic gain, noise suppression and echo cancelling are off.";
    if (untold) words = `This browser does not say whether it has turned off ${untold}.`;
    if (on) words = `This browser keeps ${on} on, which can hide a fault. Use another browser or microphone.`;
    this.say("processing", `${words} Lossless, at ${rate / 1000}\u00a0kHz.`);
    this.part("processing").classList.toggle("doubtful", Boolean(on || untold));
  }

  say(name, words) {
    if (this.part(name).textContent !== words) this.part(name).textContent = words;
  }

  draw() {
    const { state, take, level } = this;
    this.root.dataset.state = state;
    this.say("record", take ? "Stop" : "Record");
    this.say("other", { listening: "End the check", recording: "Cancel" }[state] ?? "Check the level");
    this.part("record").disabled = this.part("other").disabled = state === "opening";
    this.part("length").disabled = this.part("device").disabled = state === "opening" || Boolean(take);
    this.part("level").style.setProperty("--share", Math.min(1, 1 - level / FLOOR_DB));
    this.part("level").ariaValueNow = Math.round(level);
    this.part("level").classList.toggle("clipping", performance.now() - this.clippedAt < CLIPPING_SHOWN_MS);
    this.say("decibels", this.microphone ? `${Math.round(level)} dBFS`.replace("-", "−") : "Off");
    this.part("time").style.setProperty("--share", take ? take.count / take.wanted : 0);
    this.say("seconds", `${take ? (take.count / this.microphone.rate).toFixed(1) : 0} s`);
  }
}
