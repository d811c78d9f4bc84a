//! Which nets a page draws. The limit bounds its size, and the time that it takes to write.

use crate::report::picture::{Frame, Picture};
use crate::report::{ModelReport, Status};

/// Of all drawings together, in nodes and arcs.
const MAX_SIZE: usize = 200_000;
/// So many changes in a film take the room of one node or arc.
const CHANGES_PER_UNIT: usize = 10;
const NO_ROOM: &str = "this page has no room for more drawings; check the model on its own";

#[derive(Clone, Copy)]
pub enum Showing<'p> {
    Whole(&'p Picture),
    /// With the reason why the whole net is left out.
    Parts(&'p Picture, &'p str),
    Nothing(&'p str),
}

/// The worst statuses are served first, and each model gets the parts that matter before any gets its whole net.
pub fn choose(models: &[ModelReport]) -> Vec<Showing<'_>> {
    let mut showings = Vec::from_iter(models.iter().map(|model| at_best(model, models.len())));
    let mut worst_first = Vec::from_iter(0..models.len());
    worst_first.sort_by_key(|&index| (models[index].gate(), models[index].status));
    let mut total = 0;
    let mut has_room = |size: usize| {
        let fits = total == 0 || total + size <= MAX_SIZE;
        total += if fits { size } else { 0 };
        fits
    };
    for same_status in worst_first.chunk_by(|&a, &b| models[a].status == models[b].status) {
        for &index in same_status {
            if let Showing::Whole(picture) | Showing::Parts(picture, _) = showings[index]
                && !has_room(size_of_findings(picture))
            {
                showings[index] = Showing::Nothing(NO_ROOM);
            }
        }
        for &index in same_status {
            if let Showing::Whole(picture) = showings[index]
                && !has_room(picture.nodes.len() + picture.links.len())
            {
                let has_parts = picture.parts().next().is_some();
                showings[index] = if has_parts { Showing::Parts(picture, NO_ROOM) } else { Showing::Nothing(NO_ROOM) };
            }
        }
    }
    showings
}

fn at_best(model: &ModelReport, models: usize) -> Showing<'_> {
    match model.picture.as_deref() {
        Some(Picture { omission: Some(reason), .. }) => Showing::Nothing(reason),
        Some(picture) if !picture.can_be_laid_out() => Showing::Nothing("its picture in the merged report is damaged"),
        Some(picture @ Picture { cropped: Some(reason), .. }) => Showing::Parts(picture, reason),
        Some(picture) => Showing::Whole(picture),
        None if model.status == Status::Ok && models > 1 => {
            Showing::Nothing("a large batch draws only the models that have a finding; check this one on its own")
        }
        None => Showing::Nothing("the run that checked it kept no picture"),
    }
}

/// A part has about as many arcs as nodes.
fn size_of_findings(picture: &Picture) -> usize {
    let changes: usize = picture.films.iter().flatten().flat_map(|film| &film.frames).map(Frame::size).sum();
    2 * picture.parts().map(<[usize]>::len).sum::<usize>() + changes / CHANGES_PER_UNIT
}
