"use strict";
const slider = document.getElementById("step");
const label = document.getElementById("time");
const times = Array.from(document.querySelectorAll("#times data"), (time) => time.value);
const cells = Array.from(document.querySelectorAll("[data-percents]"), (cell) => [cell, cell.dataset.percents.split(" ")]);

function show() {
  const step = slider.valueAsNumber;
  label.textContent = times[step];
  slider.setAttribute("aria-valuetext", times[step]);
  for (const [cell, percents] of cells) {
    cell.lastElementChild.textContent = percents[step];
    cell.dataset.shade = Math.min(Math.ceil(percents[step] / 20), 5) || 0;
  }
}

slider.addEventListener("input", show);
slider.hidden = false;
show();
