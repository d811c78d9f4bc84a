//! Which nets a page draws. The limits bound its size, and the time that it takes to write.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::report::picture::{Frame, Picture};
use crate::report::{ModelReport, Status, svg};

const MAX_DRAWINGS: usize = 200;
/// Of all drawings together, in the units of [`size`].
const MAX_SIZE: usize = 50_000;
/// So many changes in a film take the room of one node or arc.
const CHANGES_PER_UNIT: usize = 10;

/// For each model its picture, or why it is not drawn. The worst statuses are served first.
pub fn choose(models: &[ModelReport]) -> Vec<Result<&Picture, &str>> {
    let mut pictures: Vec<_> = models.iter().map(|model| picture_of(model, models.len())).collect();
    let mut worst_first: Vec<usize> = (0..models.len()).collect();
    worst_first.sort_by_key(|&index| models[index].status);
    let (mut drawings, mut total) = (0, 0);
    for index in worst_first {
        let Ok(picture) = pictures[index] else { continue };
        if drawings < MAX_DRAWINGS && (drawings == 0 || total + size(picture) <= MAX_SIZE) {
            drawings += 1;
            total += size(picture);
        } else {
            pictures[index] = Err("this page has no room for more drawings; check the model on its own");
        }
    }
    pictures
}

/// The verdicts matter more than a drawing, so a bug in the layout costs only that.
pub fn draw(picture: &Picture) -> Result<String, &'static str> {
    catch_unwind(AssertUnwindSafe(|| svg::svg(picture, ""))).map_err(|_| "the layout failed, which is a bug in gwcheck")
}

fn picture_of(model: &ModelReport, models: usize) -> Result<&Picture, &str> {
    match model.picture.as_deref() {
        Some(Picture { omission: Some(reason), .. }) => Err(reason),
        Some(picture) if picture.can_be_laid_out() => Ok(picture),
        Some(_) => Err("its picture in the merged report is damaged"),
        None if model.status == Status::Ok && models > 1 => {
            Err("a large batch draws only the models that are not `ok`; check this one on its own")
        }
        None => Err("the run that checked it kept no picture"),
    }
}

fn size(picture: &Picture) -> usize {
    let changes: usize = picture.films.iter().flatten().flat_map(|film| &film.frames).map(Frame::size).sum();
    picture.nodes.len() + picture.links.len() + changes / CHANGES_PER_UNIT
}
