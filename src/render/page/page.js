"use strict";
// Keeps the page fresh by patching it in place, which leaves scroll, focus and selection alone.

const REFRESH_MS = 5000;
const TIMEOUT_MS = 8000;
const offline = document.getElementById("offline");
const icon = document.querySelector("link[rel=icon]");
let lastAnswer = new Date();

/** Makes a node of this page equal to one of a newer page. @param {Node} node @param {Node} fresh */
function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) {
    node.replaceWith(fresh);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
  } else {
    for (const name of node.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    const [children, wanted] = [[...node.childNodes], [...fresh.childNodes]];
    wanted.forEach((child, at) => (children[at] ? patch(children[at], child) : node.append(child)));
    children.slice(wanted.length).forEach((child) => child.remove());
  }
}

/** @param {Document} page */
function show(page) {
  // Pools change places as they worsen, so an open section is remembered by its pool.
  const keyOf = (details) => details.closest("[data-key]").dataset.key;
  const open = new Set([...document.querySelectorAll("details[open]")].map(keyOf));
  for (const details of page.querySelectorAll("details")) details.open = open.has(keyOf(details));
  patch(document.getElementById("status"), page.getElementById("status"));
  document.title = page.title;
  icon.href = page.querySelector("link[rel=icon]").href;
}

/** @param {Error} error */
function showOffline(error) {
  const why = error.cause ? ` (${error.cause})` : "";
  const since = lastAnswer.toLocaleString();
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
    lastAnswer = new Date();
    offline.hidden = true;
  } catch (error) {
    showOffline(error);
    offline.hidden = false;
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
