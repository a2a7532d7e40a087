// A service worker, so that the page opens where there is no network.

const FILES = ["./", "page.js", "page.css", "icon.svg"].map((name) => new URL(name, location).href);
const PATIENCE_MS = 4000;

addEventListener("install", (event) => event.waitUntil(caches.open("page").then((cache) => cache.addAll(FILES))));

addEventListener("fetch", (event) => {
  const [url] = event.request.url.split("#");
  if (FILES.includes(url)) event.respondWith(newest(url));
});

async function newest(url) {
  const cache = await caches.open("page");
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  if (reply?.ok) await cache.put(url, reply);
  return cache.match(url);
}
