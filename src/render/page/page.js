// Keeps the page fresh by patching it in place. Each part is matched by what it is, not by where it
// stands, so the reader's place, focus and open sections follow a pool that moves.

const REFRESH_MS = 5000;
const TIMEOUT_MS = 8000;
const offline = document.getElementById("offline");
const icon = document.querySelector("link[rel=icon]");

/** Children by their identity, with a count for those that share one. @param {Node} parent @returns {Map<string, Node>} */
function childrenOf(parent) {
  const [children, counts] = [new Map(), new Map()];
  for (const child of parent.childNodes) {
    const key = `${child.nodeName} ${child.dataset?.key ?? (child.id || child.classList?.[0])}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    children.set(`${counts.get(key)} ${key}`, child);
  }
  return children;
}

/** Makes a node of this page equal to its like on a newer page. @param {Node} node @param {Node} fresh */
function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.hasAttribute("data-own")) return;
  fresh.toggleAttribute("open", node.hasAttribute("open"));
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [children, wanted] = [childrenOf(node), childrenOf(fresh)];
  for (const [key, child] of children) {
    if (!wanted.has(key)) child.remove();
  }
  let next = node.firstChild;
  for (const [key, like] of wanted) {
    const child = children.get(key) ?? like;
    if (child !== like) patch(child, like);
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

/** What the reader is looking at, from the likeliest. At the top, that is the headline. @returns {Element[]} */
function landmarks() {
  if (scrollY === 0) return [];
  const isSeen = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const hovered = [...document.querySelectorAll("[data-key]:hover")].reverse();
  const parts = [...document.querySelectorAll("article, .list tbody tr, section > .heading, #summary")].filter(isSeen);
  const middle = parts.filter((part) => part.getBoundingClientRect().bottom > innerHeight / 3);
  return [...document.querySelectorAll("main :focus"), ...hovered, ...middle, ...parts].filter(isSeen);
}

/** @param {Document} page */
function show(page) {
  const focused = document.activeElement;
  const places = landmarks().map((element) => ({ element, top: element.getBoundingClientRect().top }));
  patch(document.getElementById("status"), page.getElementById("status"));
  // An element that is moved loses the focus.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  const place = places.find(({ element }) => element.isConnected);
  if (place) scrollBy(0, place.element.getBoundingClientRect().top - place.top);
  moveCursor(cursor?.plot.isConnected ? cursor : null);
  document.title = page.title;
  icon.href = page.querySelector("link[rel=icon]").href;
}

/** @param {Error} error */
function showOffline(error) {
  const why = error.cause ? ` (${error.cause})` : "";
  const since = document.querySelector("header time").textContent;
  offline.textContent = `The exporter is not answering${why}. This page is from ${since}, and may be wrong by now.`;
  document.title = "Not answering · vllm-slo-exporter";
  icon.href = icon.href.replace(/%23\w{6}/, "%238a93a0");
}

async function refresh() {
  try {
    // Built from its parts, since fetch refuses an address that holds credentials.
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!reply.ok) throw new Error("refused", { cause: `HTTP ${reply.status}` });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!page.querySelector("main#status")) throw new Error("replaced", { cause: "another page came back" });
    show(page);
    offline.hidden = true;
  } catch (error) {
    showOffline(error);
    offline.hidden = false;
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
