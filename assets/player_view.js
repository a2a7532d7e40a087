// The player's picture: spectrograms, axes and boxes as plain elements, so that they scale with
// the page, take its theme and print. Users' text only ever goes in as text.

function element(parent, tag, className = "", text = "") {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  parent.append(made);
  return made;
}

function button(parent, className, text, title, onclick) {
  return Object.assign(element(parent, "button", className, text), { type: "button", title, onclick });
}

const percent = (share) => `${100 * share}%`;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function hertz(value) {
  return value < 1000 ? `${Math.round(value)} Hz` : `${+(value / 1000).toPrecision(3)} kHz`;
}

/** Seconds, and from a minute on as a clock, like the sentences above the player. */
function moment(seconds, decimals, asClock = seconds >= 60) {
  const rounded = +seconds.toFixed(decimals);
  if (!asClock) return `${rounded.toFixed(decimals)} s`;
  const minutes = Math.floor(rounded / 60);
  const larger = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}`;
  return `${larger}:${(rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** Converts between hertz and height (0 to 1), from the frequencies of evenly spaced heights. */
class FrequencyAxis {
  constructor(points) {
    this.points = points;
    this.top = points.at(-1);
  }

  hz(height) {
    const place = clamp(height, 0, 1) * (this.points.length - 1);
    const below = Math.min(Math.floor(place), this.points.length - 2);
    return this.points[below] + (place - below) * (this.points[below + 1] - this.points[below]);
  }

  height(hz) {
    const above = this.points.findIndex((point) => point > hz);
    if (above <= 0) return above ? 1 : 0;
    const [low, high] = [this.points[above - 1], this.points[above]];
    return (above - 1 + (hz - low) / (high - low)) / (this.points.length - 1);
  }
}

/** One version's spectrogram with its axes, cursor and boxes. */
class Panel {
  constructor(parent, payload, index, axis) {
    Object.assign(this, { index, axis, duration: payload.duration_s });
    const version = payload.versions[index];
    this.root = element(parent, "figure", "panel");
    this.caption = element(this.root, "figcaption", "", version.name);
    const hzAxis = element(this.root, "div", "hz-axis");
    this.plot = element(this.root, "div", "plot");
    const image = element(this.plot, "img");
    Object.assign(image, { src: version.image, alt: `Spectrogram of ${version.name}`, draggable: false });
    image.style.width = percent(version.duration_s / this.duration);
    for (const hz of payload.hz_ticks) {
      element(hzAxis, "span", "", hertz(hz)).style.bottom = percent(axis.height(hz));
    }
    this.drawTimes(element(this.root, "div", "time-axis"), version.start_s);
    this.marks = element(this.plot, "div", "marks");
    this.selection = element(this.plot, "div", "selection");
    this.cursor = element(this.plot, "div", "cursor");
  }

  drawTimes(timeAxis, start) {
    const rough = this.duration / (start < 3600 ? 6 : 4);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const decimals = Math.max(0, -Math.floor(Math.log10(step)));
    for (let count = Math.ceil(start / step); count * step <= start + this.duration + 1e-6; count++) {
      const label = element(timeAxis, "span", "", moment(count * step, decimals, start + this.duration > 60));
      label.style.left = percent((count * step - start) / this.duration);
    }
  }

  place(target, box) {
    const [bottom, top] = [this.axis.height(box.low), this.axis.height(box.high)];
    Object.assign(target.style, {
      left: percent((box.starts?.[this.index] ?? box.start) / this.duration),
      width: percent((box.end - box.start) / this.duration),
      bottom: percent(bottom),
      height: percent(top - bottom),
    });
  }

  /** Outlines a region. The number of a small one stands beside it, so as not to hide it. */
  mark(box) {
    const mark = element(this.marks, "div", "mark");
    this.place(mark, box);
    const [left, width, bottom, height] = ["left", "width", "bottom", "height"].map((side) =>
      parseFloat(mark.style[side]),
    );
    if (width < 12) mark.classList.add(left > 80 ? "number-left" : "number-right");
    if (height < 20) mark.classList.add(bottom > 65 ? "number-below" : "number-above");
    return mark;
  }

  /** The time and frequency under a pointer. */
  point(event) {
    const frame = this.plot.getBoundingClientRect();
    return {
      time: clamp((event.clientX - frame.left) / frame.width, 0, 1) * this.duration,
      hz: this.axis.hz((frame.bottom - event.clientY) / frame.height),
      x: event.clientX,
      y: event.clientY,
    };
  }
}

function drawColourScale(parent, { low_db: low, high_db: high, colours }) {
  const scale = element(parent, "span", "scale");
  element(scale, "span", "", `${low}`.replace("-", "−"));
  element(scale, "i").style.background = `linear-gradient(to right, ${colours.join(",")})`;
  element(scale, "span", "", `${high} dBFS`.replace("-", "−"));
}
