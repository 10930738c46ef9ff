//! Reads the installed JDK's image.

use goblet_classpath::{JImage, Jdk};

#[test]
fn finds_classes_and_modules() {
    let image = Jdk::find(None).unwrap().open_image().unwrap();
    let (module, bytes) = image.class_bytes(b"java/sql/Date").unwrap();
    assert_eq!((module, classfile::ClassFile::parse(&bytes).unwrap().name), ("java.sql", &b"java/sql/Date"[..]));
    for absent in ["java/lang/Absent", "Object", "java/Object", "java.lang/Object", ""] {
        assert!(image.class_bytes(absent.as_bytes()).is_none(), "{absent}");
    }
    assert!(image.find("packages", "java.lang").is_none());
    assert!(image.modules().iter().all(|module| image.has_module(module)));
    assert!(image.descriptor("java.sql").unwrap().requires.contains(&"java.logging".to_owned()));
}

#[test]
fn refuses_a_cut_or_foreign_file() {
    let image = Jdk::find(None).unwrap().open_image().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (length, cause) in [(0, "it is not a jimage"), (100, "it is cut short"), (4 << 20, "it is cut short")] {
        std::fs::write(&file, &image.head()[..length]).unwrap();
        assert!(JImage::open(file.path()).err().unwrap().cause.starts_with(cause));
    }
}

#[test]
fn reads_the_images_that_jlink_compresses() {
    let jdk = Jdk::find(None).unwrap();
    let original = jdk.open_image().unwrap();
    let folder = tempfile::tempdir().unwrap();
    // Level 1 shares strings, and level 2 is zip.
    for level in ["1", "2"] {
        let home = folder.path().join(level);
        let mut jlink = std::process::Command::new(jdk.tool("jlink"));
        jlink.args(["--add-modules", "java.base", "--compress", &format!("{level}:filter=/java.base/java/time/**")]);
        let output = jlink.arg("--output").arg(&home).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let image = Jdk::at(&home).unwrap().open_image().unwrap();
        let name = b"java/time/Duration";
        assert!(matches!(image.class_bytes(name), Some((_, std::borrow::Cow::Owned(_)))));
        assert!(image.class_bytes(name) == original.class_bytes(name));
    }
}
