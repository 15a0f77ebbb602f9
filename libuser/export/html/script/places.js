// SPDX-License-Identifier: MIT
// Links and history. A place is the part of the URL after "#", such as tab=code&kernel=gemm&at=0x1a40.
// What the reader leaves is kept, so that Back finds it as it was.

/** @typedef {Record<string, string>} Place */

const VISITS_KEPT = 40;

/** @type {Map<string, {node: HTMLElement, scrolls: [Element, number, number][], focus: Element | null}>} */
const visits = new Map();
/** @type {(() => void)[]} */
const waitingToBeShown = [];
let thisVisit = '';

/** @returns {Place} */
const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Place} place */
const placeUrl = place => `#${new URLSearchParams(place)}`;

/**
 * @param {Place} place
 * @param {Child[]} children
 */
const link = (place, ...children) => Object.assign(element('a', '', ...children), { href: placeUrl(place) });

/**
 * A tab for a kernel, and perhaps one of its instructions.
 * @param {string} tab
 * @param {Kernel} kernel
 * @param {number} [at]
 * @returns {Place}
 */
const kernelPlace = (tab, kernel, at) =>
	({ tab, kernel: kernel.key, ...at === undefined ? {} : { [`${kernel.side.prefix}at`]: hex(at) } });

/**
 * Makes the URL name what the reader has chosen, with no new step in the history.
 * @param {Place} changes
 */
function amendPlace(changes) {
	history.replaceState(history.state, '', placeUrl({ ...currentPlace(), ...changes }));
}

/**
 * For what needs a size: runs once the nodes that are being made are in the page.
 * @param {() => void} act
 */
function whenShown(act) {
	waitingToBeShown.push(act);
}

function leavePlace() {
	const visit = visits.get(thisVisit);

	if (visit) {
		visit.scrolls = [document.documentElement, ...visit.node.querySelectorAll('.scroller')]
			.map(node => [node, node.scrollLeft, node.scrollTop]);
		visit.focus = document.activeElement;
	}
	hideTooltip();
}

function enterPlace() {
	const isFirst = !thisVisit;

	if (!history.state)
		history.replaceState(String(Math.random()), '');
	thisVisit = history.state;

	const visit = visits.get(thisVisit) ||
		{ node: drawPlace(currentPlace()), scrolls: [[document.documentElement, 0, 0]], focus: null };

	visits.set(thisVisit, visit);
	if (visits.size > VISITS_KEPT)
		visits.delete([...visits.keys()][0]);
	document.body.replaceChildren(visit.node, tooltip);
	for (const [node, left, top] of visit.scrolls)
		node.scrollTo(left, top);

	const focus = visit.focus || !isFirst && visit.node.querySelector('[aria-current=page]');

	if (focus instanceof HTMLElement)
		focus.focus({ preventScroll: true });
	for (const act of waitingToBeShown.splice(0))
		act();
}

/** @param {string} url */
function goTo(url) {
	leavePlace();
	history.pushState(null, '', url);
	enterPlace();
}

function followLinks() {
	history.scrollRestoration = 'manual';
	addEventListener('popstate', () => {
		leavePlace();
		enterPlace();
	});
	// The browser would ignore a link to the present URL, though the reader may have scrolled away.
	document.addEventListener('click', event => {
		const anchor = event.target instanceof Element && event.target.closest('a');

		if (!anchor || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		goTo(anchor.hash);
	});
	enterPlace();
}
