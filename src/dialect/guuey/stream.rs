//! Divides a capture into invokes. A new one starts at a status line or a `session` frame.

use std::io::BufRead;

use super::invoke::{Invoke, is_refusal};
use crate::dialect::agjson::event::seq_of;
use crate::dialect::agjson::exchange::Exchange;
use crate::dialect::agjson::remarks::{Remark, Remarks};
use crate::frame::sse::{Frame, Part, Parts};
use crate::json::{Flaw, Peek};
use crate::place::Place;

/// How `curl -v` begins its own lines. The request's headers are among them.
const CURL_MARKS: [&[u8]; 4] = [b"*", b">", b"{ [", b"} ["];

pub(super) fn read(
    text: impl BufRead,
    place_of: impl Fn(u64) -> Place,
    remarks: &mut Remarks,
) -> Vec<Exchange> {
    let mut capture = Capture { exchanges: Vec::new(), current: None, remarks };
    for (line, part) in Parts::mending(text).flatten() {
        capture.take(part, &place_of(line));
    }
    capture.end_invoke();
    capture.exchanges
}

struct Capture<'a> {
    exchanges: Vec<Exchange>,
    current: Option<Invoke>,
    remarks: &'a mut Remarks,
}

impl Capture<'_> {
    fn take(&mut self, part: Part, place: &Place) {
        let is_refused = self.current.as_ref().is_some_and(Invoke::is_refused);
        match part {
            Part::Status(status) => {
                self.current.take_if(|invoke| invoke.is_preliminary());
                self.end_invoke();
                self.current = Some(Invoke::new(place, Some(status)));
            }
            Part::Frame(frame) if is_refused && frame.name == "error" => {
                self.current.iter_mut().for_each(|invoke| invoke.add_body(&frame.data));
            }
            Part::Frame(frame) => {
                if is_refused || self.current.as_ref().is_some_and(|it| begins_another(&frame, it))
                {
                    self.end_invoke();
                }
                let invoke = self.current.get_or_insert_with(|| Invoke::new(place, None));
                invoke.take(frame, place, self.remarks);
            }
            Part::Text(text) if CURL_MARKS.iter().any(|mark| text.starts_with(mark)) => {}
            // Without `curl -i`, its body is all that shows of a refusal.
            Part::Text(text) if is_refusal(&text) && !self.awaits_body() => {
                self.end_invoke();
                self.current.insert(Invoke::refused(place)).add_body(&text);
            }
            Part::Text(text) => match &mut self.current {
                Some(invoke) if invoke.status.is_some() && !invoke.has_frames() => {
                    invoke.add_body(&text)
                }
                _ => self.remarks.add(Remark::Text, place),
            },
            Part::TooLarge => self.remarks.add(Remark::Frame(Flaw::TooLarge), place),
        }
    }

    fn awaits_body(&self) -> bool {
        self.current.as_ref().is_some_and(|invoke| invoke.status.is_some() && !invoke.has_frames())
    }

    fn end_invoke(&mut self) {
        match self.current.take() {
            Some(invoke) if invoke.is_foreign() => {
                self.remarks.add(Remark::NoStream, invoke.start())
            }
            Some(invoke) if invoke.is_blank() => {}
            invoke => self.exchanges.extend(invoke.map(Invoke::into_exchange)),
        }
    }
}

fn begins_another(frame: &Frame, invoke: &Invoke) -> bool {
    let starts_over = || invoke.is_done() && seq_of(Peek::new(&frame.data)) == Some(0);
    invoke.has_frames() && (frame.name == "session" || starts_over())
}
