// SPDX-License-Identifier: MIT
// The frame of the page: its header, its tabs, and which of them a place shows.

const INPUTS_NAMED = 3;

/** @param {string} why */
const brokenLink = why => element('p', 'alarm broken', `This link leads nowhere: ${why}.`);

/** @param {Side} side */
function captureName({ capture: { inputs, inputCount } }) {
	const more = inputCount - Math.min(inputs.length, INPUTS_NAMED);

	return `${inputs.slice(0, INPUTS_NAMED).join(', ')}${more ? ` and ${count(more)} more` : ''}`;
}

/**
 * Every view of "sqtrace report --by", one at a time.
 * @param {Place} place
 * @returns {Child[]}
 */
function tablesTab(place) {
	const { tables } = sides[0].capture;
	const names = tables.map(view => words(view.name));
	const index = 'by' in place ? names.indexOf(place.by) : 0;
	const menu = element('nav', 'menu', ...names.map((by, i) => {
		const node = link({ ...place, by }, by);

		node.classList.toggle('faint', sides.every(side => !side.capture.tables[i].rows.length));
		if (i === index && 'by' in place)
			whenShown(() => node.focus());
		node.setAttribute('aria-current', String(i === index));
		return node;
	}));

	return [menu, index < 0 ? brokenLink(`there is no table by ${place.by}`) :
		eachSide(side => [card('', note(words(tables[index].help)), ...showView(side, side.capture.tables[index]))])];
}

/**
 * A tab that shows one kernel on each side.
 * @param {(kernel: Kernel, place: Place) => Child[]} draw
 * @returns {(place: Place, key: string | undefined) => Child[]}
 */
const kernelTab = draw => (place, key) => [eachSide(side => {
	const kernel = key === undefined ? undefined : kernelWithKey(side, key);

	if (kernel)
		return draw(kernel, place);
	return [side.name ? absentKernel(side) : note(`None: ${words(side.capture.kernels.whyEmpty) || 'no kernel was traced'}`)];
})];

/** @type {{tab: string, label: string, isOfKernel?: boolean, draw: (place: Place, key: string | undefined) => Child[]}[]} */
const TABS = [
	{
		tab: 'summary',
		label: 'Summary',
		isOfKernel: true,
		draw: (place, key) => data.diff ? diffSummaryTab(data.diff, key, place) :
			summaryTab(sides[0], key === undefined ? undefined : kernelWithKey(sides[0], key), place),
	},
	{
		tab: 'timeline',
		label: 'Timeline',
		isOfKernel: true,
		draw: (place, key) => [eachSide(side => timelineTab(side, key, place))],
	},
	{ tab: 'code', label: 'Code', isOfKernel: true, draw: kernelTab(codeTab) },
	{ tab: 'flame', label: 'Flame graph', draw: place => [eachSide(side => flameTab(side, place))] },
	{ tab: 'counters', label: 'Counters', draw: () => [eachSide(countersTab)] },
	{ tab: 'tables', label: 'Tables', draw: tablesTab },
];

/**
 * @param {string} tab
 * @param {string | undefined} key
 */
function kernelMenu(tab, key) {
	const menu = element('select', '', ...kernelKeys.map(other => new Option(other, other)));

	menu.value = key || '';
	menu.setAttribute('aria-label', 'Kernel');
	menu.onchange = () => {
		goTo(placeUrl({ tab, kernel: menu.value }));
		/** @type {HTMLElement} */ (document.querySelector('header select')).focus();
	};
	return menu;
}

/**
 * @param {Place} place
 * @param {string} shown
 * @param {string | undefined} key
 */
function header(place, shown, key) {
	const filter = words(sides[0].capture.filter);
	// The summary gives these in full.
	const warnings = shown === 'summary' ? [] : [
		sides.some(side => side.capture.isSimulated) && 'simulated',
		sides.some(side => !side.capture.isWhole) && 'not whole',
	];
	const isOfKernel = TABS.some(item => item.tab === shown && item.isOfKernel);
	const kept = 'kernel' in place && kernelKeys.includes(place.kernel) ? { kernel: place.kernel } : undefined;

	return element('header', '',
		element('h1', '', element('span', 'brand', 'sqtrace '), sides.map(captureName).join(' → ')),
		filter && element('span', 'chip', `only ${filter}`),
		...warnings.map(text => text && link({}, element('span', 'chip alarm', text))),
		element('nav', '', ...TABS.map(({ tab, label }) => {
			const node = link({ tab, ...kept }, label);

			node.setAttribute('aria-current', tab === shown ? 'page' : 'false');
			return node;
		})),
		kernelKeys.length > 1 && isOfKernel && kernelMenu(shown, key));
}

/** @param {Place} place */
function drawPlace(place) {
	const { tab = 'summary', kernel: key = kernelKeys[0] } = place;
	const found = TABS.find(item => item.tab === tab);
	const isKnown = Object.keys(place).every(name => /^(tab|kernel|by|(before-)?(at|zoom|stretch|view|insn))$/.test(name));
	let content;

	if (!found || !isKnown)
		content = [brokenLink('this page has no such part')];
	else if ('kernel' in place && !kernelKeys.includes(key))
		content = [brokenLink(`this page has no kernel called ${key}`)];
	else
		content = found.draw(place, key);
	return element('div', `tab-${found ? tab : ''}`, header(place, tab, key), element('main', '', ...content),
		element('footer', '', `Made by sqtrace ${data.version}`));
}

document.title = `${sides.map(captureName).join(' → ')} ${words(sides[0].capture.filter)} - sqtrace`;
tooltip.setAttribute('role', 'status');
hideTooltip();
followLinks();
