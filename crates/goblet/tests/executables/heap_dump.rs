//! Heap dumps are well-formed HPROF, and lead from their roots to the program's objects.

use std::collections::{HashMap, HashSet};
use std::fs;

use crate::project::{Outcome, Project, outcome, succeed};

const PROGRAM: &str = r#"
    import com.sun.management.HotSpotDiagnosticMXBean;
    import java.io.IOException;
    import java.lang.management.ManagementFactory;

    public class Main {
        static class Base { long serial = 0x1122334455667788L; }
        static class Node extends Base { short tag = -2; char[] text = {'h', 'i'}; Node next; }
        static class Litter {}
        static Node kept;

        public static void main(String[] arguments) throws IOException {
            kept = new Node();
            kept.next = new Node();
            if (arguments.length == 0) {
                for (Object[] chain = null; ; ) chain = new Object[] {chain, new int[50_000]};
            }
            new Litter().hashCode();
            var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            bean.dumpHeap(arguments[0], true);
            try {
                bean.dumpHeap(arguments[0], true);
            } catch (IOException expected) {
                System.out.println(expected.getMessage());
            }
        }
    }"#;

const OBJECT: u64 = 2;

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: u64) -> &'a [u8] {
        self.0.split_off(..count as usize).expect("a record fits in what holds it")
    }

    fn number(&mut self, size: u64) -> u64 {
        self.take(size).iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

fn size_of_type(kind: u64) -> u64 {
    [0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8][kind as usize]
}

#[derive(Default)]
struct Dump<'a> {
    texts: HashMap<u64, &'a str>,
    class_names: HashMap<u64, &'a str>,
    /// The method and the line.
    frames: Vec<(&'a str, i32)>,
    /// The superclass, and the type of each field.
    layouts: HashMap<u64, (u64, Vec<u64>)>,
    /// The class and the fields.
    instances: HashMap<u64, (u64, &'a [u8])>,
    primitive_arrays: HashMap<u64, &'a [u8]>,
    /// For every object.
    references: HashMap<u64, Vec<u64>>,
    roots: Vec<u64>,
}

impl<'a> Dump<'a> {
    fn read(file: &'a [u8]) -> Self {
        let (mut dump, mut input) = (Self::default(), Input(file));
        assert_eq!((input.take(19), input.number(4)), (&b"JAVA PROFILE 1.0.2\0"[..], 8));
        input.take(8);
        loop {
            let (tag, _, length) = (input.number(1), input.take(4), input.number(4));
            let mut body = Input(input.take(length));
            match tag {
                0x01 => _ = dump.texts.insert(body.number(8), str::from_utf8(body.0).unwrap()),
                0x02 => {
                    let [_, class, _, name] = [4, 8, 4, 8].map(|size| body.number(size));
                    dump.class_names.insert(class, dump.texts[&name]);
                }
                0x04 => {
                    let [_, method, _, _, _, line] = [8, 8, 8, 8, 4, 4].map(|size| body.number(size));
                    dump.frames.push((dump.texts[&method], line as i32));
                }
                0x05 => assert_eq!(length, 12 + 8 * [4, 4, 4].map(|size| body.number(size))[2]),
                0x1c => std::iter::from_fn(|| (!body.0.is_empty()).then(|| dump.heap_record(&mut body))).for_each(drop),
                0x2c => break,
                _ => panic!("a record of kind {tag:#x}"),
            }
        }
        assert!(input.0.is_empty());
        dump.follow_fields();
        dump
    }

    fn heap_record(&mut self, input: &mut Input<'a>) {
        let (tag, id) = (input.number(1), input.number(8));
        if !(0x20..=0x23).contains(&tag) {
            input.take(if matches!(tag, 0x05 | 0xff) { 0 } else { 8 });
            return self.roots.push(id);
        }
        let mut references = Vec::new();
        input.take(4);
        match tag {
            0x20 => {
                references.extend([8; 6].map(|size| input.number(size)));
                input.take(4);
                assert_eq!(input.number(2), 0);
                for _ in 0..input.number(2) {
                    let [_, kind] = [8, 1].map(|size| input.number(size));
                    references.extend(Some(input.number(size_of_type(kind))).filter(|_| kind == OBJECT));
                }
                let fields = (0..input.number(2)).map(|_| [8, 1].map(|size| input.number(size))[1]).collect();
                self.layouts.insert(id, (references[0], fields));
            }
            0x21 => {
                let [class, size] = [8, 4].map(|size| input.number(size));
                references.push(class);
                self.instances.insert(id, (class, input.take(size)));
            }
            0x22 => references.extend((0..=input.number(4)).map(|_| input.number(8))),
            _ => {
                let [length, kind] = [4, 1].map(|size| input.number(size));
                self.primitive_arrays.insert(id, input.take(length * size_of_type(kind)));
            }
        }
        assert!(self.references.insert(id, references).is_none(), "{id:#x} is there twice");
    }

    fn follow_fields(&mut self) {
        for (id, &(class, fields)) in &self.instances {
            let mut fields = Input(fields);
            let layouts = std::iter::successors(Some(&self.layouts[&class]), |layout| self.layouts.get(&layout.0));
            let values = layouts.flat_map(|layout| &layout.1).map(|&kind| (kind, fields.number(size_of_type(kind))));
            self.references.get_mut(id).unwrap().extend(values.filter(|it| it.0 == OBJECT).map(|it| it.1));
            assert!(fields.0.is_empty());
        }
        let mut named = self.references.values().flatten().chain(&self.roots);
        assert_eq!(named.find(|&&id| id != 0 && !self.references.contains_key(&id)), None);
    }

    fn reachable(&self) -> HashSet<u64> {
        let (mut seen, mut work) = (HashSet::from([0]), self.roots.clone());
        while let Some(id) = work.pop() {
            if seen.insert(id) {
                work.extend(&self.references[&id]);
            }
        }
        seen
    }

    fn instances_of(&self, name: &str) -> Vec<(u64, &'a [u8])> {
        let instances = self.instances.iter().filter(|(_, (class, _))| self.class_names[class] == name);
        instances.map(|(&id, &(_, fields))| (id, fields)).collect()
    }
}

#[test]
fn a_dump_leads_to_the_live_objects() {
    let project = Project::with_main(PROGRAM);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    assert_eq!(succeed(project.app().arg("asked.hprof")), "File exists\n");
    let file = fs::read(project.path("run/asked.hprof")).unwrap();
    let dump = Dump::read(&file);
    let (reachable, nodes) = (dump.reachable(), dump.instances_of("Main$Node"));
    assert_eq!((nodes.len(), dump.instances_of("Main$Litter").len()), (2, 0));
    for (id, fields) in nodes {
        let mut fields = Input(fields);
        let [tag, text, _, serial] = [2, 8, 8, 8].map(|size| fields.number(size));
        assert_eq!((tag, dump.primitive_arrays[&text], serial), (0xfffe, &b"\0h\0i"[..], 0x1122_3344_5566_7788));
        assert!(reachable.contains(&id));
    }
    assert!(dump.frames.contains(&("dumpHeap0", -3)) && dump.frames.contains(&("main", 20)), "{:?}", dump.frames);

    let options = "-Xmx16m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=full.bin -XX:+ExitOnOutOfMemoryError";
    let Outcome { status, stdout } = outcome(project.app().env("GOBLET_OPTS", options));
    let file = fs::read(project.path("run/full.bin")).unwrap();
    let announced = format!("Dumping heap to full.bin ...\nHeap dump file created [{} bytes in ", file.len());
    assert!(status == Some(3) && stdout.contains(&announced), "{stdout}");
    // Only a frame holds the chain.
    let dump = Dump::read(&file);
    let size = |id| dump.primitive_arrays.get(id).map_or(0, |bytes| bytes.len());
    assert!(dump.reachable().iter().map(size).filter(|&size| size == 200_000).sum::<usize>() > 12 << 20);
}
