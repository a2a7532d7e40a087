// The player's controls. Follows player_sound.js and player_view.js in one script.

const DRAG_PIXELS = 5;
const SHORTEST_BOX_S = 0.05;
const SHORTEST_REGION_S = 0.25;

class Player {
  constructor(host, payload) {
    this.payload = payload;
    this.sound = new Sound(payload);
    this.axis = new FrequencyAxis(payload.axis_hz);
    Object.assign(this, { position: 0, box: null, region: null, playing: false, loop: false });
    const count = payload.versions.length;
    this.root = element(host, "div", `asd-player ${payload.layout} of-${count}`);
    Object.assign(this.root, { tabIndex: 0, role: "group", ariaLabel: "Sound player" });
    this.root.onpointerdown = this.root.onfocus = () => (shared.current = this);
    this.drawControls(element(this.root, "div", "controls"));
    const panels = element(this.root, "div", "panels");
    this.panels = payload.versions.map((_, index) => new Panel(panels, payload, index, this.axis));
    this.panels.forEach((panel) => this.followPointer(panel));
    this.drawRegions(element(this.root, "div", "regions"));
    const footer = element(this.root, "div", "footer");
    this.hint = element(footer, "span", "hint");
    drawColourScale(footer, payload.scale);
    shared.players.add(this);
    this.show();
  }

  drawControls(row) {
    const { versions } = this.payload;
    this.playButton = button(row, "play", "", "Play or pause (Space)", () => this.toggle());
    const choice = element(row, "span", "versions");
    this.choices = versions.map(({ name }, index) => {
      const made = button(choice, "", "", `Hear this one (key ${index + 1})`, () => this.choose(index));
      element(made, "kbd", "", `${index + 1}`);
      element(made, "span", "", name);
      return made;
    });
    this.clock = element(row, "span", "clock");
    this.clear = button(row, "clear", "", "Back to the whole sound (Escape)", () => this.select(null));
    const options = element(row, "span", "options");
    const option = (className, text, title, onchange) => {
      const label = Object.assign(element(options, "label", className), { title });
      const input = Object.assign(element(label, "input"), { type: "checkbox" });
      input.onchange = () => onchange(input.checked);
      label.append(text);
    };
    option("loop", "Repeat", "Start again at the end", (on) => {
      this.loop = on;
      if (this.playing && !this.region) this.start();
    });
    option("match", "Match loudness", "Off, you hear the true difference in level", (on) => {
      this.sound.matched = on;
      this.sound.mix();
      this.show();
    });
  }

  drawRegions(row) {
    const { versions, duration_s: duration } = this.payload;
    const order = versions.slice(0, 2).map(({ name }) => name).join(", then ");
    this.regions = this.payload.regions.map((region, index) => {
      const drawn = this.makeBox(region.start_s, region.end_s, region.low_hz, region.high_hz);
      drawn.starts = [drawn.start, region.second_start_s];
      // A click of a few milliseconds is heard better with a little of what surrounds it.
      const margin = Math.max(0, SHORTEST_REGION_S - (drawn.end - drawn.start)) / 2;
      const [start, end] = [Math.max(0, drawn.start - margin), Math.min(duration, drawn.end + margin)];
      const second = Math.max(0, region.second_start_s - (drawn.start - start));
      const heard = { ...drawn, start, end, starts: [start, second] };
      const play = () => this.playRegion(heard);
      const title = `Hear it alone: ${order}`;
      for (const panel of this.panels.slice(0, 2)) {
        button(panel.mark(drawn), "", `${index + 1}`, title, play).tabIndex = -1;
      }
      const made = button(row, "region", "", title, play);
      element(made, "b", "", `${index + 1}`);
      element(made, "span", "", region.label);
      return { heard, button: made };
    });
  }

  makeBox(start, end, low, high) {
    return { start, end, low, high, banded: low > 0 || high < this.axis.top };
  }

  followPointer(panel) {
    const { plot } = panel;
    const { duration_s: duration } = this.payload;
    let first = null;
    const boxTo = (last) => {
      const [wide, tall] = [last.x - first.x, last.y - first.y].map((d) => Math.abs(d) > DRAG_PIXELS);
      if (!wide && !tall) return null;
      // A level stroke takes all frequencies, and an upright one all of the time.
      const [start, end] = wide ? [first.time, last.time].sort((a, b) => a - b) : [0, duration];
      const [low, high] = tall ? [first.hz, last.hz].sort((a, b) => a - b) : [0, this.axis.top];
      const longEnough = end - start >= Math.min(SHORTEST_BOX_S, duration / 4);
      return longEnough && high > low ? this.makeBox(start, end, low, high) : null;
    };
    plot.onpointerdown = (event) => {
      if (event.button || event.target.tagName === "BUTTON") return;
      first = panel.point(event);
      plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => first && this.showBox(boxTo(panel.point(event)) ?? this.box);
    plot.onpointercancel = () => {
      first = null;
      this.show();
    };
    plot.onpointerup = (event) => {
      if (!first) return;
      const point = panel.point(event);
      const box = boxTo(point);
      first = null;
      this.sound.version = panel.index;
      if (box) this.select(box);
      else this.seek(point.time);
    };
  }

  async start(region = null) {
    for (const other of shared.players) if (other !== this && other.playing) other.pause();
    shared.current = this;
    Object.assign(this, { playing: true, region });
    const box = region ?? this.box;
    const how = { from: this.position, box, inTurn: !!region, loop: !region && (this.loop || !!box) };
    const ended = () => {
      Object.assign(this, { playing: false, region: null, position: 0 });
      this.show();
    };
    try {
      const started = this.sound.play(how, ended);
      this.show();
      if (await started) this.animate();
    } catch (error) {
      ended();
      this.hint.textContent = `This browser could not play the sound (${error.message}).`;
    }
  }

  animate() {
    cancelAnimationFrame(this.frame);
    this.show();
    if (this.sound.run) this.frame = requestAnimationFrame(() => this.animate());
  }

  pause() {
    this.position = this.sound.where()?.time ?? this.position;
    this.sound.stop();
    Object.assign(this, { playing: false, region: null });
    this.show();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.start();
  }

  choose(index) {
    if (this.region) this.pause();
    this.sound.version = index;
    this.sound.mix();
    this.show();
  }

  seek(time) {
    if (this.box && (time < this.box.start || time > this.box.end)) this.box = null;
    this.position = clamp(time, 0, this.payload.duration_s);
    if (this.playing) this.start();
    else this.show();
  }

  select(box) {
    this.box = box;
    if (box) this.position = box.start;
    if (box || (this.playing && !this.region)) this.start();
    else this.pause();
  }

  playRegion(region) {
    this.box = null;
    if (this.region === region) this.pause();
    else this.start(region);
  }

  showBox(box) {
    for (const panel of this.panels) {
      panel.selection.hidden = !box;
      if (box) panel.place(panel.selection, box);
    }
  }

  show() {
    const { versions } = this.payload;
    const { version, time } = this.sound.where() ?? { version: this.sound.version, time: this.position };
    const origin = versions[version].start_s;
    const write = (target, text) => target.textContent !== text && (target.textContent = text);
    this.position = time;
    write(this.playButton, this.playing ? "Pause" : "Play");
    this.root.classList.toggle("playing", this.playing);
    write(this.clock, moment(origin + time, 1));
    this.choices.forEach((choice, index) => (choice.ariaPressed = index === version));
    this.regions.forEach(({ heard, button }) => (button.ariaPressed = heard === this.region));
    for (const panel of this.panels) {
      panel.root.classList.toggle("heard", panel.index === version);
      panel.cursor.style.left = percent(time / this.payload.duration_s);
    }
    if (this.shownBox !== this.box || !this.playing) this.showBox((this.shownBox = this.box));
    this.clear.hidden = !this.box;
    if (this.box) {
      const { start, end, low, high } = this.box;
      const times = `${moment(origin + start, 2).replace(" s", "")}–${moment(origin + end, 2)}`;
      write(this.clear, `${times}, ${hertz(low)} – ${hertz(high)} ✕`);
    }
    write(this.hint, this.describe(version));
  }

  describe(version) {
    const take = this.sound.run?.take;
    if (!take && this.playing) return "Starting. If nothing plays, check this computer's sound output.";
    if (!take) return "Click to seek. Drag a box to loop it and hear it alone.";
    const decibels = Math.round(20 * Math.log10(this.sound.gainOf(take, version)));
    const change = `Played ${Math.abs(decibels)} dB ${decibels < 0 ? "quieter" : "louder"} than recorded`;
    if (this.payload.versions.length === 1) return `${change}.`;
    return `${change}, ${this.sound.matched ? "to match the others" : "like the others"}.`;
  }

  /** True if the key was the player's. */
  press(event, focused) {
    const digit = Number(/^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1]);
    const step = focused && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === " ") event.repeat || this.toggle();
    else if (digit <= this.choices.length) this.choose(digit - 1);
    else if (event.key === "Escape" && (this.box || this.region)) this.select(null);
    else if (step) this.seek(this.position + (step * this.payload.duration_s) / 20);
    else return false;
    return true;
  }

  remove() {
    this.sound.stop();
    cancelAnimationFrame(this.frame);
    shared.players.delete(this);
    if (shared.current === this) shared.current = null;
    this.root.remove();
  }
}

/** The player that is playing; else the one last touched, if in view; else the one most in view. */
function playerForKeys() {
  const inView = ({ root }) => {
    const { top, bottom, height } = root.getBoundingClientRect();
    return (Math.min(bottom, innerHeight) - Math.max(top, 0)) / height;
  };
  const drawn = [...shared.players].filter(({ root }) => root.offsetParent);
  const seen = drawn.filter((player) => inView(player) > 0).sort((a, b) => inView(b) - inView(a));
  const touched = seen.find((player) => player === shared.current && inView(player) > 0.5);
  return drawn.find(({ playing }) => playing) ?? touched ?? seen[0];
}

/** Keys go to a player unless the user is typing. */
function listenForKeys() {
  const typing = "textarea, select, [contenteditable], [role=grid], canvas, input:not([type=checkbox], [type=radio])";
  let tabbing = false;
  const onKey = (event) => {
    tabbing ||= event.key === "Tab";
    const path = event.composedPath();
    if (event.ctrlKey || event.metaKey || event.altKey || path[0].matches?.(typing)) return;
    // Whoever moves about by Tab needs Space for the control that they are on.
    if (event.key === " " && tabbing && path[0].matches?.("button, input, summary, [role=tab]")) return;
    const player = playerForKeys();
    if (player?.press(event, path.includes(player.root))) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  window.addEventListener("keydown", onKey, true);
  window.addEventListener("pointerdown", () => (tabbing = false), true);
  return true;
}

/** Draws a player in `host`. Called again with the same sound, it leaves the player playing. */
function mountPlayer(host, payload) {
  shared.listening ??= listenForKeys();
  if (host.asdPlayer?.payload.id !== payload.id || !shared.players.has(host.asdPlayer)) {
    host.asdPlayer?.remove();
    host.asdPlayer = new Player(host, payload);
    if (payload.autoplay && navigator.userActivation?.hasBeenActive) host.asdPlayer.start();
  }
  if (payload.cue && payload.cue !== host.asdCue) {
    host.asdCue = payload.cue;
    Object.assign(host.asdPlayer, { position: 0, box: null }).start();
  }
  return () => host.asdPlayer.remove();
}
