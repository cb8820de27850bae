// Unlike `scrollIntoView`, these move one frame and leave the page where it is.
const MARGIN = 8;

function around(boxes) {
  const edge = (side, pick) => pick(...boxes.map((box) => box[side]));
  const [left, top] = [edge("left", Math.min), edge("top", Math.min)];
  return new DOMRect(left, top, edge("right", Math.max) - left, edge("bottom", Math.max) - top);
}

const boxOf = (group) => around([group].flat().map((each) => each.getBoundingClientRect()));

export function distance(one, other) {
  const [a, b] = [boxOf(one), boxOf(other)];
  return Math.hypot(a.x - b.x, a.y - b.y);
}

// Centres on the first element or group, and on as many of the others, in order, as fit beside it.
export function centre(frame, [first, ...others]) {
  if (!first) return;
  const view = frame.getBoundingClientRect();
  let box = boxOf(first);
  for (const other of others) {
    const both = around([box, boxOf(other)]);
    const spare = Math.min(frame.clientWidth - both.width, frame.clientHeight - both.height);
    if (spare >= MARGIN) box = both;
  }
  frame.scrollTo(
    frame.scrollLeft + box.x - view.x + (box.width - frame.clientWidth) / 2,
    frame.scrollTop + box.y - view.y + (box.height - frame.clientHeight) / 2,
  );
}

// Scrolls no further than it must. If they do not all fit under the header, the first wins.
export function bringUp(frame, elements, header) {
  if (!elements.length) return frame.scrollTo(0, 0);
  const view = frame.getBoundingClientRect();
  const box = boxOf(elements);
  const below = Math.max(0, box.bottom + MARGIN - view.bottom);
  frame.scrollBy(0, Math.min(below, box.top - view.top - (header?.offsetHeight ?? 0)));
}
