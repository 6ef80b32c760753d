// Lists what would make a report hard to read, with all its folded parts open.
(() => {
  const faults = [];
  document.querySelectorAll("details").forEach((d) => (d.open = true));
  for (const e of [document.documentElement, ...document.querySelectorAll(".scroll, pre")]) {
    if (e.scrollWidth > e.clientWidth + 1) faults.push(`scrolls sideways: ${e.innerText.slice(0, 80)}`);
  }
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map((t) => ({ text: t.textContent, box: t.getBoundingClientRect() }));
    const slack = 3; // pixels: a label's box is taller than its letters
    labels.forEach(({ text, box }, i) => {
      if (box.left < frame.left - slack || box.right > frame.right + slack || box.top < frame.top - slack || box.bottom > frame.bottom + slack) {
        faults.push(`cut off: ${text}`);
      }
      for (const other of labels.slice(0, i)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (across > slack && down > slack) faults.push(`overlap: ${text} and ${other.text}`);
      }
    });
  }
  if (!document.querySelector("header .verdict")) faults.push("no verdict at the top");
  for (const row of ["Inputs", "Seed", "Version", "To repeat it"]) {
    if (!document.querySelector("footer")?.innerText.includes(row)) faults.push(`the footer lacks ${row}`);
  }
  return faults;
})();
