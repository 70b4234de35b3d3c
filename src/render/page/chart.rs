//! The geometry of a chart. Places are in percent of the plot, from its top left.

use std::fmt::Write;

use super::timeline::{Timeline, percent_of};

/// Labels of the value axis that are nearer than this would overlap.
const LABEL_HEIGHT: f64 = 16.0;
const THINNEST_BAND: f64 = 0.6;

/// What a chart is to show.
pub struct Plan {
    /// Of each line.
    pub names: &'static [&'static str],
    /// The end of each step, and the value of each line.
    pub points: Vec<(f64, Vec<Option<f64>>)>,
    /// The values that are labelled, of which the least and the greatest are the edges. Earlier ones take precedence.
    pub levels: Vec<(f64, String)>,
    /// The values at which a dashed line is drawn.
    pub limits: Vec<f64>,
    pub marks: Vec<Mark>,
}

/// A stretch of time that is shaded.
pub struct Mark {
    pub class: &'static str,
    pub from: f64,
    pub to: f64,
    /// What a reading within it adds.
    pub words: String,
}

pub struct Chart {
    /// The name and SVG path of each. A path breaks where there were no samples.
    pub lines: Vec<(&'static str, String)>,
    pub levels: Vec<(f64, String)>,
    pub limits: Vec<f64>,
    /// The class, place and width of each.
    pub bands: Vec<(&'static str, f64, f64)>,
    /// A line for each point: its place, a space, and its words.
    pub readings: String,
}

impl Chart {
    /// `write` puts a value into a reading.
    pub fn new(plan: Plan, timeline: &Timeline, write: impl Fn(f64) -> String) -> Self {
        let values = || plan.levels.iter().map(|(value, _)| *value);
        let (bottom, top) =
            (values().fold(0.0, f64::min), values().fold(f64::MIN_POSITIVE, f64::max));
        let y = |value: f64| percent_of((top - value) / (top - bottom));
        let path = |line: usize| {
            let mut path = String::new();
            for run in plan
                .points
                .split(|(_, values)| values[line].is_none())
                .filter(|run| !run.is_empty())
            {
                let places = run.iter().filter_map(|(time, values)| {
                    Some(format!("{},{}", timeline.place(*time), y(values[line]?)))
                });
                // The empty stroke at the end makes a lone point a dot.
                let _infallible = write!(path, "M{}h0", places.collect::<Vec<_>>().join(" "));
            }
            path
        };
        let mut levels = Vec::<(f64, String)>::new();
        for (value, label) in &plan.levels {
            if levels.iter().all(|(other, _)| (other - y(*value)).abs() >= LABEL_HEIGHT) {
                levels.push((y(*value), label.clone()));
            }
        }
        let marks =
            plan.marks.iter().filter(|mark| mark.to > timeline.from && mark.from < timeline.to);
        let band = |mark: &Mark| {
            let width = percent_of((timeline.place(mark.to) - timeline.place(mark.from)) / 100.0)
                .max(THINNEST_BAND);
            (mark.class, timeline.place(mark.from).min(100.0 - width), width)
        };
        Self {
            lines: plan.names.iter().enumerate().map(|(line, name)| (*name, path(line))).collect(),
            levels,
            limits: plan.limits.iter().map(|limit| y(*limit)).collect(),
            bands: marks.map(band).collect(),
            readings: readings(&plan, timeline, write),
        }
    }

    pub fn has(&self, class: &str) -> bool {
        self.bands.iter().any(|(each, ..)| *each == class)
    }
}

fn readings(plan: &Plan, timeline: &Timeline, write: impl Fn(f64) -> String) -> String {
    let (mut lines, mut began) = (Vec::new(), timeline.from);
    for (time, values) in &plan.points {
        let known = plan
            .names
            .iter()
            .zip(values)
            .filter_map(|(name, value)| Some(format!("{} {name}", write((*value)?))));
        let mut parts: Vec<String> = known.collect();
        if parts.is_empty() {
            parts.push("no samples".to_owned());
        }
        let marks = plan.marks.iter().filter(|mark| mark.from < *time && mark.to > began);
        parts.extend(marks.map(|mark| mark.words.clone()).filter(|words| !words.is_empty()));
        lines.push(format!(
            "{} {}: {}",
            timeline.place(*time),
            timeline.label(*time),
            parts.join(", ")
        ));
        began = *time;
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::calendar::Calendar;
    use crate::render::page::timeline::Range;
    use crate::render::view::dates::Dates;

    #[test]
    fn a_line_breaks_without_samples_and_a_reading_names_what_is_marked() {
        let values = [Some(1.0), Some(3.0), None, Some(2.0)];
        let plan = Plan {
            names: &["mean"],
            points: (1..)
                .zip(values)
                .map(|(step, value)| (900.0 * f64::from(step), vec![value]))
                .collect(),
            levels: [0.0, 4.0, 3.9].map(|value: f64| (value, value.to_string())).into(),
            limits: vec![3.0],
            marks: vec![Mark {
                class: "incident",
                from: 1_000.0,
                to: 1_001.0,
                words: "paged".to_owned(),
            }],
        };
        let dates = Dates(Calendar::default());
        let chart = Chart::new(plan, &Timeline::new(Range::Hour, 3_600.0, &dates), |value| {
            format!("{value} s")
        });
        assert_eq!(chart.lines, [("mean", "M25,75 50,25h0M100,50h0".to_owned())]);
        assert_eq!((chart.limits, chart.levels.len()), (vec![25.0], 2));
        assert_eq!(chart.bands, [("incident", 27.8, THINNEST_BAND)]);
        let expected = [
            "25 00:15: 1 s mean",
            "50 00:30: 3 s mean, paged",
            "75 00:45: no samples",
            "100 01:00: 2 s mean",
        ];
        assert_eq!(chart.readings, expected.join("\n"));
    }
}
