//! What an executable stores compressed is there whenever a run turns out to need it.

use std::fs;

use crate::project::{Project, fail, succeed};

/// With no argument it does next to nothing, so training leaves all the rest to be compressed.
const MAIN: &str = r#"import java.util.*;
    import java.util.concurrent.*;
    import java.util.stream.*;
    public class Main {
        public static void main(String[] words) throws Exception {
            if (words.length == 0) return;
            var start = new CyclicBarrier(8);
            try (var pool = Executors.newFixedThreadPool(8)) {
                Callable<String> job = () -> { start.await(); return cold(); };
                for (var result : pool.invokeAll(Collections.nCopies(8, job))) System.out.println(result.get());
            }
        }
        static String cold() {
            long sum = 0;
            for (var type : List.of(Thread.class, TreeMap.class, Formatter.class, Collectors.class, Scanner.class)) {
                for (var method : type.getDeclaredMethods()) sum += method.toGenericString().hashCode();
            }
            for (int round = 0; round < 3000; round++) {
                var text = "%05d,%s".formatted(round, java.time.LocalDate.ofEpochDay(round));
                var lengths = Stream.of(text.split(",")).map(String::length);
                sum += lengths.collect(Collectors.toCollection(TreeSet::new)).last();
            }
            try {
                return new java.math.BigDecimal("1.x").toString();
            } catch (NumberFormatException expected) {
                return sum + " " + Arrays.asList(expected.getStackTrace()).subList(0, 4);
            }
        }
    }"#;

#[test]
fn threads_unpack_code_and_metadata_amid_collections_and_deoptimizations() {
    let project = Project::with_main(MAIN);
    succeed(&mut project.build(&["--train", "", "app.jar"]));
    let expected = succeed(project.java().arg("go"));
    for options in ["", "-Xmn256k -XX:+DeoptimizeALot"] {
        assert_eq!(succeed(project.app().arg("go").env("GOBLET_OPTS", options)), expected, "{options}");
    }

    let mut bytes = fs::read(project.path("app")).unwrap();
    let image = memchr::memmem::rfind(&bytes, b"\0goblet\x02").unwrap();
    let code = image_format::Header::of(&bytes[image..]).unwrap().range(image_format::Part::PackedCode);
    assert!(code.len() > 100_000, "{code:?}");
    bytes[image..][code].iter_mut().skip(10_000).for_each(|byte| *byte ^= 1);
    fs::write(project.path("app"), bytes).unwrap();
    let message = fail(project.app().arg("go"));
    assert!(message.contains("cannot unpack a part of this executable: it is damaged"), "{message}");
}
