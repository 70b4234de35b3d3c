"use strict";
// Reads a value off a chart, by pointer or by keyboard.

/** The chart that is being read, and the place on it in percent. @type {{plot: HTMLElement, at: number} | null} */
let cursor = null;

/** @param {HTMLElement} plot @returns {{at: number, words: string}[]} */
function readingsOf(plot) {
  return plot.dataset.readings.split("\n").map((line) => ({ at: parseFloat(line), words: line.slice(line.indexOf(" ") + 1) }));
}

/** Of two that are as near, the later. @param {{at: number}[]} readings @param {number} at @returns {number} */
function nearest(readings, at) {
  const distances = readings.map((reading) => Math.abs(reading.at - at));
  return distances.lastIndexOf(Math.min(...distances));
}

/** @param {typeof cursor} next */
function moveCursor(next) {
  if (cursor && cursor.plot !== next?.plot) cursor.plot.querySelector("output").replaceChildren();
  cursor = next;
  if (!cursor) return;
  const readings = readingsOf(cursor.plot);
  const { at, words } = readings[nearest(readings, cursor.at)];
  const output = cursor.plot.querySelector("output");
  output.style.setProperty("--at", `${at}%`);
  // A screen reader speaks each change.
  if (output.textContent !== words) output.replaceChildren(Object.assign(document.createElement("span"), { textContent: words }));
}

/** @param {PointerEvent} event */
function followPointer(event) {
  const plot = event.target.closest?.(".plot");
  if (plot) {
    const { left, width } = plot.getBoundingClientRect();
    moveCursor({ plot, at: ((event.clientX - left) / width) * 100 });
  } else if (cursor?.plot !== document.activeElement) {
    moveCursor(null);
  }
}

addEventListener("pointermove", followPointer);
addEventListener("pointerdown", followPointer);
addEventListener("focusin", ({ target }) => {
  if (target !== cursor?.plot) moveCursor(target.matches(".plot") ? { plot: target, at: 100 } : null);
});
addEventListener("keydown", (event) => {
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key];
  const plot = event.target;
  if (!steps || event.altKey || event.metaKey || !plot.matches(".plot")) return;
  event.preventDefault();
  const readings = readingsOf(plot);
  const from = nearest(readings, cursor?.plot === plot ? cursor.at : 100);
  let to = Math.max(0, Math.min(readings.length - 1, from + steps));
  while (steps < 0 && to > 0 && readings[to].at === readings[from].at) to -= 1;
  moveCursor({ plot, at: readings[to].at });
});

