// Takes that the computer has not yet acknowledged. They outlive the page and the browser.

const outbox = {
  /** What the phone had no room for. It lasts only as long as the page. */
  unsaved: new Map(),

  async add(take) {
    try {
      await inOutbox("readwrite", (store) => store.put(take));
    } catch {
      this.unsaved.set(take.id, take);
    }
    navigator.storage?.persist?.();
  },

  async remove(id) {
    if (!this.unsaved.delete(id)) await inOutbox("readwrite", (store) => store.delete(id));
  },

  /** Oldest first. */
  async all() {
    const saved = await inOutbox("readonly", (store) => store.getAll()).catch(() => []);
    return [...saved, ...this.unsaved.values()];
  },
};

function inOutbox(mode, act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("asd-outbox");
    opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "id" });
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction("takes", mode, { durability: "strict" });
        const request = act(transaction.objectStore("takes"));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      } finally {
        opening.result.close();
      }
    };
  });
}
