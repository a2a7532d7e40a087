// The recorder in the app. A take is offered again until the page says that it has it, because a
// click can interrupt the run that receives it, and the app may be restarting.

const OFFER_EVERY_MS = 5000;

export default function ({ parentElement, data, setTriggerValue }) {
  const held = (parentElement.asdRecorder ??= start(parentElement));
  Object.assign(held, { subject: data.subject, setTriggerValue });
  if (held.waiting[0]?.id === data.received) {
    held.waiting.shift();
    held.offer();
  }
}

function start(parentElement) {
  const held = { waiting: [] };
  const status = Object.assign(document.createElement("p"), { className: "waiting" });
  const warn = (event) => event.preventDefault();
  held.offer = () => {
    clearTimeout(held.timer);
    const isWaiting = held.waiting.length > 0 && status.isConnected;
    status.textContent = isWaiting ? "Saving the recording. Keep this page open." : "";
    window[isWaiting ? "addEventListener" : "removeEventListener"]("beforeunload", warn);
    if (!isWaiting) return;
    held.setTriggerValue("take", held.waiting[0]);
    held.timer = setTimeout(held.offer, OFFER_EVERY_MS);
  };
  const onTake = ({ file, ...take }) => {
    const reader = new FileReader();
    reader.onload = () => {
      held.waiting.push({ ...take, wav: reader.result.split(",")[1] });
      held.offer();
    };
    reader.readAsDataURL(file);
  };
  new Recorder(parentElement, { subject: () => held.subject, onTake }).root.append(status);
  return held;
}
