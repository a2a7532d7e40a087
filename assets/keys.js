// Keeps a page's one-letter shortcuts from deciding anything by accident.
const guard = (event) => {
  const target = event.composedPath()[0];
  if (target.matches?.("input[type=text], textarea")) {
    // Leaving the note saves it, and the next key is a shortcut again.
    if (event.key === "Enter" && target.closest("[class*=st-key-note_]")) {
      setTimeout(() => target.blur());
    }
    return;
  }
  const covered = document.querySelector("[data-testid=stPopoverBody], [role=dialog]");
  if (/^[a-z]$/i.test(event.key) && (event.repeat || covered)) event.stopImmediatePropagation();
};

// Shortcuts are off while any input has the focus, and a clicked switch would keep it.
const release = ({ target }) => {
  if (target.closest?.("[data-testid=stCheckbox]")) setTimeout(() => document.activeElement.blur());
};

export default () => {
  const listening = new AbortController();
  window.addEventListener("keydown", guard, { capture: true, signal: listening.signal });
  window.addEventListener("pointerup", release, { capture: true, signal: listening.signal });
  return () => listening.abort();
};
