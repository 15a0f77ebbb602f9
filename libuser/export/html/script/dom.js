// SPDX-License-Identifier: MIT
// Elements, numbers as text, and the tooltip. Names from a capture only ever become text nodes.

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {Child[]} children */
const present = children => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function element(tag, className, ...children) {
	const node = document.createElement(tag);

	if (className)
		node.className = className;
	node.append(...present(children));
	return node;
}

/**
 * @param {string} label
 * @param {string} help
 * @param {() => void} act
 */
const button = (label, help, act) => Object.assign(element('button', '', label), { title: help, onclick: act });

/** @param {string} text */
const sentence = text => /[.:]$/.test(text) ? text : `${text}.`;

/** @param {string} text */
const note = text => element('p', 'note', sentence(text));

/**
 * @param {string} title
 * @param {Child[]} children
 */
const card = (title, ...children) => element('section', 'card', title && element('h3', '', title), ...children);

/**
 * @param {string} title
 * @param {Child[]} children
 */
const folded = (title, ...children) => element('details', '', element('summary', '', title), ...children);

/** @param {number} value */
const count = value => Math.round(value).toLocaleString('en-US');

/**
 * @param {number} value
 * @param {string} noun
 */
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} address */
const hex = address => `0x${address.toString(16)}`;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * A time, with enough digits to tell it from one that is a step away.
 * @param {number} ns
 * @param {number} step
 */
function timeText(ns, step = ns / 100) {
	const power = clamp(Math.floor(Math.log10(Math.max(ns, step)) / 3), 0, 3);
	const size = 1000 ** power;
	const decimals = power && clamp(Math.ceil(Math.log10(size / step)), 0, 3 * power);

	return ns ? `${(ns / size).toFixed(decimals)} ${['ns', 'us', 'ms', 's'][power]}` : '0';
}

/**
 * The least of 1, 2, 5, 10, 20... that is no less than a positive value.
 * @param {number} value
 */
function roundStep(value) {
	const power = 10 ** Math.floor(Math.log10(value));

	return power * ([1, 2, 5].find(factor => factor * power >= value) || 10);
}

const tooltip = element('div', 'tooltip');

/**
 * Beside a point of the window.
 * @param {number} x
 * @param {number} y
 * @param {Child[]} lines
 */
function showTooltip(x, y, ...lines) {
	const gap = 14;

	tooltip.replaceChildren(...present(lines).map(line => element('div', '', line)));
	tooltip.hidden = false;
	tooltip.style.left = `${clamp(x + gap, 0, document.documentElement.clientWidth - tooltip.offsetWidth)}px`;
	tooltip.style.top = `${y + gap + tooltip.offsetHeight > innerHeight ? y - gap - tooltip.offsetHeight : y + gap}px`;
}

function hideTooltip() {
	tooltip.hidden = true;
}

/**
 * Gives a node the focus of the keyboard, and the keys that it answers.
 * @param {HTMLElement} node
 * @param {string} label
 * @param {Record<string, () => void>} actions
 */
function takeKeys(node, label, actions) {
	node.tabIndex = 0;
	node.setAttribute('aria-label', label);
	node.addEventListener('keydown', event => {
		if (event.target !== node || event.ctrlKey || event.altKey || event.metaKey || !actions[event.key])
			return;
		event.preventDefault();
		actions[event.key]();
	});
}
