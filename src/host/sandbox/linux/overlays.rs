//! Laying an overlay over a folder, so that writes to it succeed and change nothing.

use std::ffi::CString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rustix::mount::{self, MountFlags};

use super::original::Original;
use crate::host::sandbox::policy::Writes;
use crate::host::sandbox::request::{Layout, path_in_layer};
use crate::text::pattern;

/// Mounts the overlays of one sandbox. Their writes go to the layer, a folder of the sandbox's own.
pub struct Overlays<'a> {
    layout: &'a Layout,
    /// Holds the layer and the work folder, which an overlay on `/tmp` would cover.
    sandbox_folder: Original,
    mount_points: Vec<PathBuf>,
    count: usize,
}

impl<'a> Overlays<'a> {
    pub fn new(layout: &'a Layout) -> Result<Self> {
        let mount_points =
            mount_points(&String::from_utf8_lossy(&fs::read("/proc/self/mountinfo")?));
        let sandbox_folder =
            Original::open(layout.work_folder.parent().unwrap_or(&layout.work_folder))?;
        Ok(Self {
            layout,
            sandbox_folder,
            mount_points,
            count: 0,
        })
    }

    /// A path to something in the sandbox's folder that works whatever has been mounted since.
    fn uncovered(&self, path: &Path) -> Result<PathBuf> {
        Ok(Path::new(&self.sandbox_folder.source())
            .join(path.strip_prefix(&self.sandbox_folder.path)?))
    }

    /// Mounts an overlay on the folder, with a layer in memory if the one on disk does not work.
    /// Fails if the overlay would hide another mount.
    pub fn mount(&mut self, folder: &Original) -> Result<()> {
        let hides_a_mount =
            |point: &PathBuf| point.starts_with(&folder.path) && *point != folder.path;
        ensure!(
            !self.mount_points.iter().any(hides_a_mount),
            "an overlay would hide the mounts below the folder"
        );
        self.count += 1;
        let own_folder = self
            .uncovered(&self.layout.work_folder)?
            .join(self.count.to_string());
        let work = own_folder.join("work");
        if self
            .mount_with_layer(folder, &self.uncovered(&self.layout.upper_layer)?, &work)
            .is_ok()
        {
            return Ok(());
        }
        // Some file systems, such as a container's, cannot hold an upper layer. One in memory is never reset.
        mount::mount(
            "tmpfs",
            &own_folder,
            "tmpfs",
            MountFlags::empty(),
            c"size=25%",
        )?;
        self.mount_with_layer(folder, &own_folder.join("upper"), &work)
    }

    /// Mounts an overlay on the folder, whose writes go to the same path below `layer`.
    fn mount_with_layer(&self, folder: &Original, layer: &Path, work: &Path) -> Result<()> {
        fs::create_dir_all(work)?;
        // In a user namespace the kernel cannot copy up a folder that belongs to another user, as one on the way to a
        // home folder may. So the layer gets those folders from us.
        for inner in self
            .layout
            .policy
            .paths_where(Writes::Discarded)
            .filter(|inner| inner.starts_with(&folder.path))
        {
            fs::create_dir_all(path_in_layer(layer, inner))?;
        }
        let upper = path_in_layer(layer, &folder.path);
        // The overlay's top folder gets the mode of the upper one, and `/tmp` must stay open to every user.
        fs::set_permissions(&upper, fs::metadata(folder.source())?.permissions())?;
        let (lower, upper, work) = (
            folder.source(),
            Original::open(&upper)?,
            Original::open(work)?,
        );
        // Without `volatile`, unmounting would wait for the whole disk to be synced.
        let options = format!(
            "lowerdir={lower},upperdir={},workdir={},userxattr,volatile",
            upper.source(),
            work.source()
        );
        Ok(mount::mount(
            "overlay",
            &folder.path,
            "overlay",
            MountFlags::empty(),
            &*CString::new(options)?,
        )?)
    }
}

/// Returns the mount points in the text of `/proc/self/mountinfo`, which has a space, a tab, a line
/// end or a backslash in a path as three octal digits.
fn mount_points(table: &str) -> Vec<PathBuf> {
    let unescape = |escape: &regex::Captures| {
        char::from(u8::from_str_radix(&escape[1], 8).unwrap_or(b'?')).to_string()
    };
    let mut points = Vec::new();
    for point in table.lines().filter_map(|line| line.split(' ').nth(4)) {
        if point.contains('\\') {
            points.push(
                pattern!(r"\\([0-7]{3})")
                    .replace_all(point, unescape)
                    .into_owned()
                    .into(),
            );
        } else {
            points.push(point.into());
        }
    }
    points
}
