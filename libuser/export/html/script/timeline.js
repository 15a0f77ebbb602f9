// SPDX-License-Identifier: MIT
// The timeline's tab: its links and its toolbar, over a stretch or the whole run.

const URL_DELAY_MS = 250;

/** @param {Side} side */
const stretchesOf = side => side.capture.timeline.stretches.filter(stretch => side.kernels.has(stretch.kernel));

/**
 * The whole run if there is no stretch. The other side of a comparison stays where it is.
 * @param {Side} side
 * @param {Stretch | undefined} stretch
 * @param {Place} place
 * @returns {Place}
 */
function stretchPlace(side, stretch, place = {}) {
	const { key } = stretch && side.kernels.get(stretch.kernel) || { key: place.kernel };
	const other = sides.find(item => item !== side);
	const name = other && `${other.prefix}stretch`;

	return {
		tab: 'timeline',
		...key ? { kernel: key } : {},
		...name && name in place && key === place.kernel ? { [name]: place[name] } : {},
		[`${side.prefix}stretch`]: stretch ? String(stretchesOf(side).indexOf(stretch)) : 'run',
	};
}

/**
 * A link to an instruction in time, if the page holds a run of it.
 * @param {Side} side
 * @param {number | undefined} id Of the kernel whose code holds it.
 * @param {number | undefined} at
 */
function timelineLink(side, id, at) {
	const stretch = at !== undefined &&
		stretchesOf(side).find(({ sites }) => sites.some(site => site[2] === at && site[3] === id));

	return stretch && link({ ...stretchPlace(side, stretch), [`${side.prefix}at`]: hex(at) }, 'timeline');
}

/**
 * @param {Side} side
 * @param {Place} place
 * @returns {Times | undefined}
 */
function viewInPlace(side, place) {
	const [begin, end] = (place[`${side.prefix}view`] || '').split('-').map(Number);

	return end > begin ? [begin, end] : undefined;
}

/** @type {Map<Side, number>} */
const viewTimers = new Map();

/**
 * Puts the view in the URL once it has come to rest, since browsers limit how often that may change.
 * @param {Side} side
 * @param {HTMLElement} node
 * @param {Times} view
 */
function noteView(side, node, view) {
	clearTimeout(viewTimers.get(side));
	viewTimers.set(side, setTimeout(() =>
		node.isConnected && amendPlace({ [`${side.prefix}view`]: view.map(Math.round).join('-') }), URL_DELAY_MS));
}

/** @param {(factor: number) => void} zoom */
function zoomKeys(zoom) {
	const zoomIn = () => zoom(1 / ZOOM_STEP), zoomOut = () => zoom(ZOOM_STEP);

	return { '+': zoomIn, '=': zoomIn, 'w': zoomIn, '-': zoomOut, 's': zoomOut };
}

/** @param {(factor: number) => void} zoom */
const zoomButtons = zoom => [button('−', 'Zoom out (-)', zoomKeys(zoom)['-']), button('+', 'Zoom in (+)', zoomKeys(zoom)['+'])];

/** @param {Stretch} stretch */
const whereText = ({ where, simd }) => words(where) + (words(where).includes('SIMD') ? '' : `; the pipes of SIMD ${simd}`);

/**
 * @param {Side} side
 * @param {Kernel | undefined} kernel
 * @param {Place} place
 * @param {Stretch | undefined} shown
 * @param {Child[]} buttons
 */
function timelineBar(side, kernel, place, shown, ...buttons) {
	const own = stretchesOf(side).filter(stretch => kernel && stretch.kernel === kernel.summary.id);
	const choices = [undefined, ...own];
	const menu = element('select', '', ...choices.map(stretch =>
		new Option(stretch ? words(stretch.title) : 'the whole run')));

	menu.selectedIndex = choices.indexOf(shown);
	menu.setAttribute('aria-label', 'What the timeline shows');
	menu.onchange = () => goTo(placeUrl(stretchPlace(side, choices[menu.selectedIndex], place)));
	return element('div', 'toolbar', menu,
		element('span', 'cut faint', shown && whereText(shown),
			kernel && !own.length && `This page has no stretch of ${kernel.key}`),
		shown && link(stretchPlace(side, undefined, place), 'Whole run'), ...buttons);
}

/**
 * @param {Side} side
 * @param {string | undefined} key
 * @param {Place} place
 * @returns {Child[]}
 */
function timelineTab(side, key, place) {
	const { timeline } = side.capture;
	const kernel = key === undefined ? undefined : kernelWithKey(side, key);
	const wanted = place[`${side.prefix}stretch`];
	const stretch = stretchesOf(side).find((item, i) =>
		kernel && item.kernel === kernel.summary.id && (!wanted || wanted === String(i)));

	if (wanted && wanted !== 'run' && !stretch)
		return [brokenLink('this page has no such stretch')];
	if (!timeline.dispatches.length && !timeline.cus.length)
		return [note(`None: ${words(timeline.whyNoStretch)}`)];
	return [kernel && stretch ? new StretchViewer(kernel, stretch, place).card() : new RunViewer(side, place).card(kernel)];
}
