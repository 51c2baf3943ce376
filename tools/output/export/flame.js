// SPDX-License-Identifier: GPL-2.0
// Zoom and search for flame graphs. Names are only ever read and written as text.
"use strict";

function animate(flame) {
	const ROUNDING = 0.001, LETTER_PIXELS = 7.2;
	const status = flame.querySelector(".status"), search = flame.querySelector(".search");
	const hint = "Click a frame to zoom, and the lowest to go back. " + status.textContent;
	const frames = Array.from(flame.querySelectorAll(".frame"), element => ({
		element,
		name: element.querySelector("text").textContent,
		left: parseFloat(element.getAttribute("x")),
		width: parseFloat(element.getAttribute("width")),
		y: Number(element.getAttribute("y")),
	}));
	const holds = (outer, inner) => inner.left >= outer.left - ROUNDING &&
		inner.left + inner.width <= outer.left + outer.width + ROUNDING;
	let focus = frames[0];

	function fit(name, pixels) {
		const room = Math.floor((pixels - 4) / LETTER_PIXELS);

		// Template arguments go first, from the innermost on, or they would hide the function.
		for (let longer; room > 3 && name.length > room && name !== longer;) {
			longer = name;
			name = name.replace(/(\w)<[^<>]+>/g, "$1\u2039\u2026\u203a");
		}
		return name.length <= room ? name : room > 3 ? name.slice(0, room - 1) + "\u2026" : "";
	}

	function draw() {
		const pixels = flame.width.baseVal.value / 100;

		for (const frame of frames) {
			const below = frame.y > focus.y, classes = frame.element.classList;
			const left = below ? 0 : 100 * (frame.left - focus.left) / focus.width;
			const width = below ? 100 : 100 * frame.width / focus.width;

			classes.toggle("below", below);
			classes.toggle("outside", below ? !holds(frame, focus) : !holds(focus, frame));
			frame.element.querySelector("text").textContent = fit(frame.name, width * pixels);
			frame.element.setAttribute("x", left + "%");
			frame.element.setAttribute("width", width + "%");
		}
	}

	// Callers come before their callees, so a match within a match is not counted again.
	function highlight(text) {
		let share = 0, end = 0;

		for (const frame of frames) {
			const match = text !== "" && frame.name.includes(text);

			frame.element.classList.toggle("match", match);
			if (match && frame.left >= end - ROUNDING) {
				share += frame.width;
				end = frame.left + frame.width;
			}
		}
		search.textContent = text ? `Search: "${text}" is in ${share.toFixed(1)}%` : "Search";
	}

	for (const frame of frames) {
		frame.element.onclick = () => { focus = frame; draw(); };
		frame.element.onmouseenter = () => {
			status.textContent = frame.element.querySelector("title").textContent;
		};
		frame.element.onmouseleave = () => { status.textContent = hint; };
	}
	search.onclick = () => highlight(prompt("Highlight the frames whose name contains:") || "");
	window.addEventListener("resize", draw);
	status.textContent = hint;
	highlight("");
	draw();
}

document.querySelectorAll(".flame").forEach(animate);
