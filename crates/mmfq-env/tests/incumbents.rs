//! Incumbents, and their occupancy tables as people save them.

use mmfq_env::scenario::{Occupancy, SavedScenario};
use mmfq_env::{Action, Episode, Scenario, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ALONE: [&str; 5] =
    ["swarm.pairs=1", "spectrum.channels=3", "jammers.count=0", "listeners=[]", "propagation.fading=none"];

fn load(changes: &[&str]) -> Result<Scenario, String> {
    Scenario::load("open-air", &[&ALONE, changes].concat()).map_err(|error| error.to_string())
}

/// The channels that the first incumbent uses in the opening slot and in each of some more.
fn used(scenario: &Scenario, episode: u64, slots: usize) -> Vec<Vec<f32>> {
    let mut world = World::new(scenario);
    world.reset(0, Episode::training(episode));
    let slot = |_| {
        let now = world.incumbents()[0].share.to_vec();
        world.step(&[Action::default()]).unwrap();
        now
    };
    (0..=slots).map(slot).collect()
}

#[test]
fn an_incumbent_interferes_is_sensed_and_costs_as_sums_by_hand_say() {
    for (hidden, sensed) in [(false, [0, 1, 1]), (true, [0, 0, 0])] {
        let incumbent = format!("incumbents=[{{x_m=-900,y_m=0,power_w=5,channels=[1,2],off_slots=0,hidden={hidden}}}]");
        let scenario = load(&[&incumbent, "reward.incumbent_cost=0.4", "swarm.may_idle=true"]).unwrap();
        let mut world = World::new(&scenario);
        world.reset(0, Episode::training(0));
        for (channel, power_level, collided) in [(0, 0, 0.0), (2, 0, 1.0), (2, 1, 0.0)] {
            let outcome = world.step(&[Action { channel, power_level }]).unwrap().clone();
            assert_eq!(world.observation().jammed(0), sensed);
            assert_eq!(outcome.collided.unwrap()[0], collided);
            assert!((outcome.reward[0] - (outcome.throughput[0] - 0.4 * collided)).abs() < 1e-6);
            if collided > 0.0 {
                let (tx, rx) = (world.scene().tx.get(0), world.scene().rx.get(0));
                let sir = ((rx - nalgebra::Point3::new(-900.0, 0.0, 30.0)).norm() / (rx - tx).norm()).powf(2.2) / 5.0;
                assert!((world.kernel().sinr()[0] / sir - 1.0).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn an_incumbent_beyond_the_reach_of_a_3gpp_model_is_refused() {
    let at = |keys: &str| Scenario::load("urban", &[&format!("incumbents=[{{channels=[1],{keys}}}]")]);
    assert!(at("x_m=50000").unwrap_err().to_string().contains("move it by `incumbents.0.x_m`"));
    assert!(at("x_m=50000,height_m=2").is_ok() && at("x_m='none'").is_ok());
}

#[test]
fn spells_have_their_mean_lengths() {
    let scenario = load(&["incumbents=[{channels=[1],on_slots=4,off_slots=12}]", "episode.slots=200001"]).unwrap();
    let used = used(&scenario, 0, 200_000);
    let n_on = used.iter().filter(|row| **row == [0.0, 1.0, 0.0]).count() as f64;
    let n_spells = used.windows(2).filter(|two| two[0][1] < two[1][1]).count() as f64;
    assert!((n_on / 200_000.0 - 0.25).abs() < 0.007 && (n_on / n_spells - 4.0).abs() < 0.1);
}

#[test]
fn a_table_is_played_row_by_row_and_travels_with_a_saved_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("table.csv");
    std::fs::write(&file, "1,0\n0,1\n1,1\n").unwrap();
    let with = |keys: &str| load(&[&format!("incumbents=[{{occupancy={file:?},{keys}}}]")]);
    let pinned = with("channels=[0,2],first_row=1").unwrap();
    assert_eq!(used(&pinned, 5, 3), [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    let drawn = with("channels=[0,2]").unwrap();
    let starts: Vec<_> = (0..20).map(|episode| used(&drawn, episode, 0)).collect();
    assert!(used(&pinned, 0, 2).iter().all(|row| starts.contains(&vec![row.clone()])));
    for (keys, want) in [
        ("power_w=1", "`incumbents.0.channels` is needed, since"),
        ("channels=[1]", "`incumbents.0.channels` has 1 entries"),
        ("channels=[0,2],first_row=3", "`incumbents.0.first_row` is 3"),
        ("channels=[0,2],checksum='0'", "the table has changed since"),
    ] {
        assert!(with(keys).unwrap_err().contains(want), "{keys}");
    }
    std::fs::remove_file(&file).unwrap();
    assert!(with("channels=[0,2]").unwrap_err().contains("`incumbents.0.occupancy` cannot use"));
    assert!(pinned.with_settings(pinned.settings().clone()).is_ok());
    assert_eq!(used(&SavedScenario::of(&pinned).restore().unwrap(), 0, 3), used(&pinned, 0, 3));
}

#[test]
fn a_table_as_people_save_it_gives_the_clean_one() {
    let clean = Occupancy::parse(b"0,1,1\n1,0,0\n0,0,1\n1,1,0\n").unwrap();
    assert_eq!((clean.n_slots(), clean.n_channels(), clean.row(5)), (4, 3, &[1, 0, 0][..]));
    let utf_16: Vec<_> =
        "\u{feff}0\t1\t1\r\n1\t0\t0\r\n0\t0\t1\r\n1\t1\t0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Occupancy::parse(&utf_16).unwrap(), clean);
    for text in [
        "\u{feff}ch0,ch1,ch2\r\n0,1,1\r\n1,0,0\r\n\r\n0,0,1\r\n1,1,0\r\n,,\r\n",
        "Survey of 3 May, roof;;;\n;;;\nSlot;Ch 1;Ch 2;Ch 3\n1;0;1;1\n2;1;0;0\n3;0;0;1\n4;1;1;0\n",
        "0,0;1,0;1,0\n1,0;0,0;0,0\n0,0;0,0;1,0\n1,0;1,0;0,0\n",
        ",0,1,2\n0,0,1,1\n1,1,0,0\n2,0,0,1\n3,1,1,0\n",
        "0,1,2\nFALSE,TRUE,TRUE\nTRUE,FALSE,FALSE\nFALSE,FALSE,TRUE\nTRUE,TRUE,FALSE\n",
        "0,0,1,1\n1,1,0,0\n2,0,0,1\n3,1,1,0\n",
        "Zeit,2412,2417,2422\n3.5.26 10:00,0,1,1\n3.5.26 10:01,1,0,0\n3.5.26 10:02,0,0,1\n3.5.26 10:03,1,1,0\n",
        "ch10,Time (s),ch8,ch9\n1,0.0,0,1\n0,0.1,1,0\n1,0.2,0,0\n0,0.3,1,1\n",
        "# from numpy\n0.0e+00 1.0e+00  1.0e+00\n1 0 0\n0 0 1\n 1 1 0\n",
        "sep=;\n\"a\";\"b\";\"c\"\n\"0\";\"1\";\"1\"\n1; 0; 0\n\"a\";\"b\";\"c\"\n0;0;1\n1;1;0\n",
        "0,1,1\n1,0,0\n# said,\"so\n#Note\n0,0,1\n1,1,0\n",
        "900 MHz,1.8 GHz,2.4 GHz\n0,1,1\n1,0,0\n0,0,1\n1,1,0\n",
        "950 MHz;1,000 MHz;1,050 MHz\n0;1;1\n1;0;0\n0;0;1\n1;1;0\n",
        "5,0,-5,t\n1,1,0,0\n0,0,1,1\n1,0,0,2\n0,1,1,3\n",
        "\"ch2\" \"ch1\" \"ch0\"\n\"1\" 1 1 0\n\"2\" 0 0 1\n\"3\" 1 0 0\n\"4\" 0 1 1\n",
        "t,ch-2,ch-1,ch-0\ns,-,-,-\n0,1,1,0\n1,0,0,1\n2,1,0,0\n3,0,1,1\n",
        ",a,b,c,\r,idle,Busy,busy,\r,1,0,0,\r,0,0,1,\r,1,1,0,\r",
    ] {
        assert_eq!(Occupancy::parse(text.as_bytes()), Ok(clean.clone()), "{text}");
    }
    assert_eq!(Occupancy::parse(b"busy\n0\n1\n"), Occupancy::parse(b"0\n1\n"));
}

#[test]
fn what_is_no_such_table_is_refused_with_its_line() {
    for (text, want) in [
        ("", "it has no row of 0s and 1s"),
        ("a,b\n0,1\n\n1,\n", "line 4: column 2 is empty"),
        ("0,x,1\n1,0,0\n", "line 1: column 2 holds \"x\""),
        ("0,1,1\n#N/A,0,0\n1,1,1\n0,0,0\n", "line 2: column 1 holds \"#N/A\""),
        ("a,b\n-91.5,-60\n-90,-61\n", "set measured powers against a threshold"),
        ("0.3,0.7\n0,1\n", "line 1: column 1 holds \"0.3\""),
        ("a,b\n0,1\n1,1\n1,0\n2,2\n", "line 5: column 1 holds \"2\""),
        ("0,1\n1,1\n1,0\n0,1,1\n", "line 4: it has more cells"),
        ("slot,a\n0,1\n2,1\n1,0\n", "line 4: its slot or time, 1, comes before the 2"),
        ("slot,a,b,c\n0,#N/A,#N/A,#N/A\n1,0,1,0\n2,0,1,0\n", "line 2: column 2 holds \"#N/A\""),
        ("NA,NA,0\n0,1,0\n1,1,0\n", "line 1: column 1 holds \"NA\""),
        ("time,a,b,c\n12:00:00,,,\n12:00:01,0,1,0\n", "line 2: column 2 is empty"),
        ("a,b,c\nY,N,N\n0,1,0\n", "line 2: column 1 holds \"Y\""),
        ("a,b,c\n0,1,2\n0,1,0\n", "line 2: column 3 holds \"2\""),
        ("time,a\n2026-05-03T10:01,1\n2026-05-03T10:00,0\n", "line 3: its slot or time"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ] {
        let refusal = Occupancy::parse(text.as_bytes());
        assert!(refusal.as_ref().is_err_and(|refusal| refusal.contains(want)), "{text}: {refusal:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_table_reads_back_however_it_is_dressed(
        cells in (1..6usize).prop_flat_map(|width| prop::collection::vec(prop::collection::vec(0..2u8, width), 3..9)),
        separator in prop::sample::select(vec![",", ";", "\t", " "]),
        has_header: bool,
        has_labels: bool,
    ) {
        let line = |label: String, cells: Vec<String>| {
            has_labels.then_some(label).into_iter().chain(cells).collect::<Vec<_>>().join(separator) + "\n"
        };
        let header = line("slot".into(), (0..cells[0].len()).map(|channel| format!("ch{channel}")).collect());
        let rows = cells.iter().enumerate().map(|(slot, row)| line(slot.to_string(), row.iter().map(u8::to_string).collect()));
        let text: String = has_header.then_some(header).into_iter().chain(rows).collect();
        let table = Occupancy::parse(text.as_bytes());
        let read = table.map(|table| (0..table.n_slots()).map(|slot| table.row(slot).to_vec()).collect::<Vec<_>>());
        prop_assert_eq!(read, Ok(cells), "{}", text);
    }

    #[test]
    fn any_text_gives_a_table_or_a_refusal(text in "[012,; \"#é\\.a\t\r\n]{0,40}") {
        if let Ok(table) = Occupancy::parse(text.as_bytes()) {
            prop_assert!(table.row(0).len() == table.n_channels() && table.row(0).iter().all(|&cell| cell <= 1));
        }
    }
}
