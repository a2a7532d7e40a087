// The phone page. It needs the recorder and outbox.js.

const RETRY_MS = 10_000;
const ASKING_MS = 10_000;
const SENDING_MS = 180_000;
const MOST_RESULTS = 20;
const UNPAIRED = "This phone is not paired. Choose Pair a phone on the app's Record page, and scan the code.";
const OFFLINE = "The computer cannot be reached. You can go on recording: it is all sent once the connection is back.";

const element = (id) => document.getElementById(id);
const refusals = new Map();
let machines = JSON.parse(localStorage.getItem("asd-machines") ?? "[]");
let sending = null;
let pairingProblem = "";
let turn = Promise.resolve();

class Refusal extends Error {}

async function ask(path, { patience = ASKING_MS, ...options } = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("asd-token") ?? ""}` };
  const reply = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(patience) });
  const answer = await reply.json();
  if (reply.ok) return answer;
  throw Object.assign(new Refusal(answer.detail), { status: reply.status });
}

async function pair() {
  const code = location.hash.slice(1);
  if (!code) return;
  try {
    localStorage.setItem("asd-token", (await ask("pair", { method: "POST", body: code })).token);
    pairingProblem = "";
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    pairingProblem = error.message;
  }
  history.replaceState(null, "", location.pathname);
}

/** One at a time, so that takes arrive in the order that they were made. */
function catchUp() {
  turn = turn.then(async () => {
    try {
      await pair();
      // The short question first: out of range, it fails long before an upload would.
      await listMachines();
      const takes = (await outbox.all()).filter(({ id }) => !refusals.has(id));
      for (const take of takes) await send(take);
      if (takes.length) await listMachines();
      element("notice").textContent = machines.length ? "" : "There are no machines yet. Add one in the app.";
    } catch (error) {
      const refused = error.status === 401 ? pairingProblem || UNPAIRED : error.message;
      element("notice").textContent = error instanceof Refusal ? refused : OFFLINE;
    }
    sending = null;
    await drawWaiting();
  });
  return turn;
}

async function send(take) {
  const { id, machine, healthy, processing, wav } = take;
  sending = id;
  await drawWaiting();
  try {
    const query = new URLSearchParams({ machine, healthy, processing });
    drawResult(take, await ask(`takes?${query}`, { method: "POST", body: wav, patience: SENDING_MS }));
    await outbox.remove(id);
  } catch (error) {
    // What is wrong with one take must not hold up the rest.
    if (![400, 404, 413, 422, 500].includes(error.status)) throw error;
    refusals.set(id, error.message);
  }
}

async function listMachines() {
  const listed = await ask("machines");
  if (JSON.stringify(listed) === JSON.stringify(machines)) return;
  machines = listed;
  localStorage.setItem("asd-machines", JSON.stringify(machines));
  drawMachines();
}

function drawMachines() {
  const picker = element("machine");
  const chosen = picker.value;
  picker.replaceChildren(new Option("Choose a machine", ""), ...machines.map(({ name, title }) => new Option(title, name)));
  // Never another machine in its place: a recording under the wrong name is a false alarm.
  picker.value = machines.some(({ name }) => name === chosen) ? chosen : "";
  document.querySelector("main").hidden = !machines.length;
  drawChosen();
}

let tickedFor = "";
function drawChosen() {
  const machine = machines.find(({ name }) => name === element("machine").value);
  element("advice").textContent = machine?.advice ?? "";
  element("recorder").hidden = element("healthy").parentElement.hidden = !machine;
  const situation = JSON.stringify([machine?.name, machine?.has_model]);
  if (situation !== tickedFor) element("healthy").checked = !machine?.has_model;
  tickedFor = situation;
}

function make(tag, textContent, more = {}) {
  return Object.assign(document.createElement(tag), { textContent }, more);
}

function card({ machine, id }, ...parts) {
  const time = new Date(id).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const article = make("article", "");
  article.append(make("small", `${machine} · ${time}`), ...parts);
  return article;
}

function drawResult(take, { headline, colour, sentences }) {
  const article = card(take, make("h2", headline), ...sentences.map((each) => make("p", each)));
  article.style.setProperty("--colour", colour);
  element("results").prepend(article);
  article.scrollIntoView({ block: "nearest" });
  element("results").children[MOST_RESULTS]?.remove();
}

async function drawWaiting() {
  const cards = (await outbox.all()).map((take) => {
    const kept = outbox.unsaved.has(take.id) ? "The phone has no room for it, so keep this page open." : "The recording is kept on this phone.";
    if (take.id === sending) return card(take, make("h2", "Sending"), make("p", kept));
    const refusal = refusals.get(take.id);
    const button = (label, onclick) => make("button", label, { onclick });
    const again = () => refusals.delete(take.id) && catchUp();
    const discard = () => confirm("Delete this recording for good?") && outbox.remove(take.id).then(drawWaiting);
    return card(
      take,
      make("h2", refusal ? "Refused" : "Not sent yet"),
      make("p", `${refusal ?? ""} ${kept}`),
      ...(refusal ? [button("Try again", again)] : []),
      button("Save as a file", () => download(take)),
      button("Delete", discard),
    );
  });
  element("waiting").replaceChildren(...cards.reverse());
}

function download({ machine, id, wav }) {
  const href = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
  make("a", "", { href, download: `${machine} ${id.replaceAll(/[-:]|\.\d+/g, "")}.wav` }).click();
}

async function keepUp() {
  await catchUp();
  setTimeout(keepUp, RETRY_MS);
}

new Recorder(element("recorder"), {
  subject: () => ({ machine: element("machine").value, healthy: element("healthy").checked }),
  async onTake({ file, ...take }) {
    // Safari's private tabs store buffers, but no blobs.
    await outbox.add({ ...take, wav: await file.arrayBuffer() });
    await drawWaiting();
    element("waiting").scrollIntoView({ block: "nearest" });
    catchUp();
  },
});
element("machine").onchange = drawChosen;
addEventListener("online", catchUp);
addEventListener("hashchange", catchUp);
addEventListener("beforeunload", (event) => outbox.unsaved.size && event.preventDefault());
// Browsers refuse this under a certificate that they do not trust. All else works without it.
navigator.serviceWorker?.register("offline.js").catch(() => null);
drawMachines();
drawWaiting();
keepUp();
