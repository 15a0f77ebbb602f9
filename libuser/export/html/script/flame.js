// SPDX-License-Identifier: MIT
// The flame graph, which grows downwards. A click on a frame zooms in, and one on code leads there.

const FLAME_ROW_PIXELS = 24;
/** Fractions of the graph's width. */
const FLAME_LEAST_WIDTH = 0.001;
const FLAME_LEAST_NAMED = 0.025;

/** @param {Box} box */
const childrenByWeight = box => [...box[3]].sort((a, b) => b[2] - a[2]);

/**
 * The boxes from the root to the one that "2.0.1" names; null if there is none.
 * @param {Box} root
 * @param {string} route
 */
function followRoute(root, route) {
	const boxes = [root];

	for (const index of route ? route.split('.') : []) {
		const child = childrenByWeight(boxes[boxes.length - 1])[Number(index)];

		if (!child)
			return null;
		boxes.push(child);
	}
	return boxes;
}

/**
 * @param {Side} side
 * @param {Place} place
 * @returns {Child[]}
 */
function flameTab(side, place) {
	const { flame } = side.capture;

	if (!flame)
		return [note(`None: ${words(side.capture.timeline.whyNoStretch) || 'no instruction has a cost'}`)];

	const { root, unit } = flame;
	const amount = unit === 'GPU time' ? timeText : count;
	const zoom = `${side.prefix}zoom`;
	const above = followRoute(root, place[zoom]);
	const graph = element('div', 'flame');
	const states = new Set();
	let rows = 0;

	/**
	 * @param {Box} box
	 * @param {string[]} route
	 * @param {number} left A fraction of the width, as is the next.
	 * @param {number} width
	 */
	function draw([name, kind, weight, , id, at], route, left, width) {
		const kernel = id === undefined ? undefined : side.kernels.get(id);
		const isCode = kernel && kernel.listing && at !== undefined;
		const node = link(isCode ? kernelPlace('code', kernel, at) : { ...place, [zoom]: route.join('.') },
			width >= FLAME_LEAST_NAMED && element('span', '', words(name)));
		const describe = () => [
			element('b', '', words(name)),
			words(kind) === 'state' && stateDescriptions.get(words(name)),
			`${amount(weight)}: ${(100 * weight / root[2]).toFixed(1)}% of all ${unit}`,
		];

		node.className = `of-${words(kind)}`;
		node.setAttribute('aria-label', words(name));
		if (words(kind) === 'state') {
			paint(node, words(name));
			states.add(words(name));
		}
		node.style.left = `${100 * left}%`;
		node.style.width = `${100 * width}%`;
		node.style.top = `${route.length * FLAME_ROW_PIXELS}px`;
		node.onpointermove = event => showTooltip(event.clientX, event.clientY, ...describe());
		node.onfocus = () => showTooltip(node.getBoundingClientRect().x, node.getBoundingClientRect().y, ...describe());
		node.onpointerleave = node.onblur = hideTooltip;
		graph.append(node);
		rows = Math.max(rows, route.length + 1);
	}

	/**
	 * @param {Box} parent
	 * @param {string[]} route
	 * @param {number} start
	 * @param {number} whole The weight that fills the width.
	 */
	function drawChildren(parent, route, start, whole) {
		let left = start;

		childrenByWeight(parent).forEach((child, index) => {
			if (child[2] / whole >= FLAME_LEAST_WIDTH) {
				draw(child, [...route, String(index)], left, child[2] / whole);
				drawChildren(child, [...route, String(index)], left, whole);
			}
			left += child[2] / whole;
		});
	}

	if (!above)
		return [brokenLink('this flame graph has no such box')];

	const route = place[zoom] ? place[zoom].split('.') : [];
	const top = above[above.length - 1];

	above.forEach((box, depth) => draw(box, route.slice(0, depth), 0, 1));
	drawChildren(top, route, 0, top[2]);
	graph.style.height = `${rows * FLAME_ROW_PIXELS}px`;
	return [card(`Flame graph, by ${unit}`, graph, legend(states),
		note('A click on a frame zooms in, and one on an instruction leads to its code. ' +
			`Boxes under ${Number(flame.leastPercent.toPrecision(2))}% are left out`))];
}
