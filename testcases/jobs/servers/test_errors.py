"""Models that end early, contradict themselves or are silent get a message, and no endless wait."""
import os
import signal

from jobs import Case, file, model, processes_under, servers


class EarlyEnds(Case):
    def test_a_model_that_ends_early_leaves_what_it_wrote(self):
        for action in "finalize", "destroy":
            with self.subTest(action):
                self.assert_fails(model(2, do=action, at=3), servers(2),
                                  saying="model 'ocean' ended without finishing context 'a'")
                self.assert_holds("a.nc", 2)

    def test_a_group_of_servers_closes_the_file_of_a_model_that_ends_early(self):
        self.assert_fails(model(2, nx=181, ny=91, do="finalize", at=3), servers(3),
                          saying="ended without finishing context 'a'", EKMAN_MEMORY="300kB")
        self.assert_holds("a.nc", 2)

    def test_a_rank_that_ends_early_is_named(self):
        for count in 0, 1:
            self.assert_fails(model(3, do="finalize", at=2, rank=1), servers(count),
                              saying="^ocean .: rank 1 of model 'ocean' ended while .* step 2")

    def test_other_models_run_to_their_end(self):
        self.configure(a=file("a"), b=file("b"))
        self.assert_fails(model(1, do="finalize", at=2), servers(1),
                          model(2, name="land", contexts="b", last=9),
                          saying="ended without finishing context 'a'")
        self.assert_holds("b.nc", 9, "b")

    def test_a_failing_model_does_not_wait_for_one_that_has_ended(self):
        self.configure(a=file("a"), b=file("b"))
        self.assert_fails(model(1, last=999, do="finalize", at=999), servers(1),
                          model(1, name="land", contexts="b", last=1),
                          saying="ended without finishing context 'a'")
        self.assert_holds("b.nc", 1, "b")

    def test_faulty_xml_ends_all_programs(self):
        self.assert_fails(model(1), model(1, name="land", xml="lacking.xml"), servers(1),
                          saying="^ocean 0: .*lacking.xml")


class Disagreements(Case):
    def test_about_the_configuration(self):
        changes = (("file", "a", "output_freq", "2h"), ("file", "a", "name", "other"),
                   ("field", "f", "prec", "8"), ("file", "a", "enabled", "false"))
        for element, id, attribute, value in changes:
            with self.subTest(attribute):
                self.assert_fails(model(2, do="set", rank=1, element=element, id=id,
                                        attribute=attribute, value=value), servers(1),
                                  saying="^ocean 0: .*ranks.* (disagree|differ)")

    def test_about_the_step(self):
        self.assert_fails(model(2, do="skip", at=2, rank=1), servers(1),
                          saying=r"after step 2: some called ekman_context_step\(3\), .*step\(4\)")
        self.assert_holds("a.nc", 2)

    def test_about_the_end(self):
        self.assert_fails(model(1, last=2), model(1, last=3), servers(1),
                          saying="disagree after step 2: some called ekman_context_finish")
        self.assert_holds("a.nc", 2)


class TimeLimit(Case):
    def test_a_rank_that_is_silent_is_named_by_its_model(self):
        self.assert_fails(model(3, do="wait", at=2, rank=2), EKMAN_TIME_LIMIT=1,
                          saying="rank . of model 'ocean' waited .* for its rank 2, at the end of "
                                 "step 2 of context 'a'")

    def test_a_model_that_is_silent_is_named_by_the_server(self):
        # Only short messages are sure to leave a model that makes no more MPI calls. The save
        # delivers the long description of the file, and the second record is short.
        self.assert_fails(model(1, nx=8, save=1, do="wait", at=3),
                          servers(1, ("env", "EKMAN_TIME_LIMIT=4")),
                          saying="^ekman server: server 0 waited 4 s for rank 0 of model 'ocean' "
                                 "to take a step or to finish")
        self.assert_holds("a.nc", 2)

    def test_a_program_that_never_joins(self):
        self.assert_fails(model(1, do="wait", at=-1), servers(1), EKMAN_TIME_LIMIT=0.3,
                          saying="a server waited 0.3 s for .* to call ekman_world_create")

    def test_a_server_that_is_silent_is_named_by_the_model(self):
        job = self.start_and_hold(model(1, ("env", "EKMAN_TIME_LIMIT=1"), last=99, do="wait", at=1),
                                  servers(1), EKMAN_MEMORY="64kB")
        os.kill(processes_under(job.pid, "server")[0], signal.SIGSTOP)
        self.release()
        self.assertRegex(self.end(job, False), "rank 0 of model 'ocean' waited 1 s for server 0 to "
                                               "receive (earlier|the) records")
