(** Two, three and four plain heads: the lead of a match in layer 2. *)

From Twoheads Require Import MarkovPlainLayer.

(** * The algebra. The context has the number c, and the query is u. A rival has v and the flag f. *)
Section Leads.
  Variables (b Delta c v f : R).
  Hypotheses (Base : 3 <= b) (Spacing : 0 < Delta <= 1) (C : 0 <= c <= b - 2) (V : 0 <= v <= b - 2).
  Hypothesis Rival : Delta <= f \/ f = 0 /\ Delta <= Rabs (v - c).

  Lemma rival : 1 <= f / Delta \/ f / Delta = 0 /\ (c + Delta <= v \/ v + Delta <= c).
  Proof.
    destruct Rival as [F|[-> A]]; [left|right; revert A; unfold Rabs; destruct Rcase_abs; lra].
    apply Rle_trans with (1 / 1); [|apply div_le]; lra.
  Qed.

  Lemma cubic s : 0 < s -> let r v := s * v ^ 3 / (1 + s * v) in
    r v - r c <= 3 * s * (b - 2) ^ 2 * Rmax 0 (v - c) /\ r v - r c <= s * (b - 2) ^ 3.
  Proof.
    clear - C V. intros S r. assert (0 <= s * v /\ 0 <= s * c) as [SV SC] by (split; nra).
    assert (Cube : forall p q, 0 <= p <= q -> 0 <= s * p ^ 3 <= s * q ^ 3).
    { intros. split; [apply Rmult_le_pos, pow_le|apply Rmult_le_compat_l, pow_incr]; lra. }
    assert (Less : forall z y, 0 <= z -> 0 <= y -> z / (1 + y) <= z / 1) by (intros; apply div_le; nra).
    split.
    - replace (r v - r c) with (s * (v - c) * ((v * v + v * c + c * c + s * v * c * (v + c)) / ((1 + s * v) * (1 + s * c))))
        by (unfold r; field; lra).
      set (slope := _ / _). assert (Slope : 0 <= slope <= 3 * (b - 2) ^ 2 / 1).
      { assert (0 <= v * v <= (b - 2) ^ 2 /\ 0 <= v * c <= (b - 2) ^ 2 /\ 0 <= c * c <= (b - 2) ^ 2) as (A1 & A2 & A3)
          by (clear - C V; repeat split; nra).
        assert (0 <= s * v * (s * c)) by now apply Rmult_le_pos.
        assert (0 <= v * c * (s * v + s * c) <= (b - 2) ^ 2 * (s * v + s * c))
          by (split; [apply Rmult_le_pos|apply Rmult_le_compat_r]; lra).
        assert (0 <= (b - 2) ^ 2 * (s * v * (s * c))) by (apply Rmult_le_pos; lra).
        split; [apply div_nonneg|apply div_le]; lra. }
      clearbody slope. unfold Rmax. destruct Rle_dec.
      + assert (P : 0 <= s * (v - c)) by (apply Rmult_le_pos; lra). clear - P Slope. nra.
      + assert (P : s * (v - c) <= 0) by (clear Slope; nra). clear - P Slope. nra.
    - pose proof (Cube v _ V). pose proof (Cube c _ C). pose proof (Less (s * v ^ 3) (s * v)).
      pose proof (div_nonneg (s * c ^ 3) (1 + s * c)). unfold r. lra.
  Qed.

  Lemma two_lead u : - (Delta / 2 - Delta / b) <= u - c <= Delta / 2 - Delta / b ->
    let s := Delta / (3 * b * (b - 2) ^ 2) in let G v := 2 * u * v + (v / (1 + s * v) - v) / s in
    G v - f / Delta <= G c - Delta ^ 2 / b.
  Proof.
    intros U s G. assert (S : 0 < s) by (apply Rdiv_lt_0_compat, Rmult_lt_0_compat, pow_lt; lra).
    assert (E : forall v, 0 <= v -> G v = u ^ 2 - (u - v) ^ 2 + s * v ^ 3 / (1 + s * v)).
    { intros w W. unfold G. clearbody s. field. clear - S W. nra. }
    rewrite !E by lra. destruct (cubic s S) as [Slope Top]. cbv beta in *.
    replace (3 * s * (b - 2) ^ 2) with (Delta / b) in Slope by (unfold s; field; lra).
    replace (s * (b - 2) ^ 3) with (Delta / 3 - 2 / 3 * (Delta / b)) in Top by (unfold s; field; lra).
    replace (Delta ^ 2 / b) with (Delta * (Delta / b)) by lra.
    assert (Eps : 0 < Delta / b <= 1 / 3) by (split; [apply Rdiv_lt_0_compat|apply div_le]; lra).
    generalize rival. revert U Slope Top Eps.
    generalize (Delta / b), (s * v ^ 3 / (1 + s * v)), (s * c ^ 3 / (1 + s * c)), (f / Delta).
    clear - Spacing. intros eps rv rc g U Slope Top Eps [Short|[-> [Above|Below]]].
    - assert ((u - c) ^ 2 <= 1 / 4) by (clear - U Eps Spacing; nra).
      assert (Delta * eps <= 1 / 3) by (clear - Eps Spacing; nra). pose proof (pow2_ge_0 (u - v)). lra.
    - rewrite Rmax_right in Slope by lra.
      assert (Delta * eps <= (v - c) * (v - c - 2 * (u - c) - eps)) by (apply Rmult_le_compat; lra). lra.
    - rewrite Rmax_left in Slope by lra.
      assert (Delta * eps <= (c - v) * (c - v + 2 * (u - c))) by (apply Rmult_le_compat; lra). lra.
  Qed.

  Local Notation s := (/ (b - 2)).
  Lemma tilted : 0 < s <= 1 /\ 1 <= (1 + s * v) * (1 + s * c) <= 4 /\ 0 < 1 + s * v /\ 0 < 1 + s * c.
  Proof.
    clear - Base C V. assert (S : 0 < s) by (apply Rinv_0_lt_compat; lra). pose proof (Rinv_l (b - 2) ltac:(lra)).
    assert (0 <= s * v <= 1 /\ 0 <= s * c <= 1 /\ s <= 1) as (A & B & D) by (repeat split; nra).
    revert A B. generalize (s * v), (s * c). clear - S D. intros. repeat split; nra.
  Qed.

  Lemma four_lead : s ^ 2 * Delta ^ 2 / 4
    <= (1 + s * c) / (1 + s * v) + (1 + s * v) / (1 + s * c) - 2 + f / Delta.
  Proof.
    destruct tilted as (S & PQ & Q & P). revert S PQ Q P. generalize s. intros s; intros.
    replace (_ + _ - 2) with (s ^ 2 * (v - c) ^ 2 / ((1 + s * v) * (1 + s * c))) by (field; lra).
    pose proof (pow2_ge_0 s). pose proof (pow2_ge_0 (v - c)). pose proof (pow2_ge_0 Delta).
    destruct rival as [Short|[-> Far]].
    - assert (s ^ 2 * Delta ^ 2 <= 1 * 1) by (apply Rmult_le_compat; auto; clear - S Spacing; nra).
      assert (0 <= s ^ 2 * (v - c) ^ 2 / ((1 + s * v) * (1 + s * c))) by (apply div_nonneg; [now apply Rmult_le_pos|lra]). lra.
    - rewrite Rplus_0_r. apply div_le; try lra. apply Rmult_le_compat; try lra; [now apply Rmult_le_pos|].
      apply Rmult_le_compat_l; [easy|]. clear - Far Spacing. nra.
  Qed.

  Lemma three_lead u : - (Delta / 2) <= u - c <= Delta / 2 ->
    let G v := - ((1 + s * u) / (1 + s * v) + (1 + s * v) / (1 + s * c)) in
    G v - f / Delta <= G c - s ^ 2 * Delta ^ 2 / 8.
  Proof.
    destruct tilted as (S & PQ & Q & P). revert S PQ Q P. generalize s. intros s S PQ Q P U G.
    replace (G v) with (G c - s ^ 2 * ((v - c) * (v - u)) / ((1 + s * v) * (1 + s * c))) by (unfold G; field; lra).
    assert (0 <= s ^ 2 <= 1 /\ 0 <= Delta ^ 2 <= 1) as [S2 D2] by (clear - S Spacing; repeat split; nra).
    revert PQ. generalize ((1 + s * v) * (1 + s * c)). intros pq PQ. destruct rival as [Short|[-> Far]].
    - assert (s ^ 2 * Delta ^ 2 <= 1 * 1) by (apply Rmult_le_compat; lra).
      assert (Low : -1 / 16 <= (v - c) * (v - u)).
      { pose proof (pow2_ge_0 (2 * v - c - u)). assert ((u - c) ^ 2 <= 1 / 4) by (clear - U Spacing; nra). lra. }
      assert (-1 / 16 <= s ^ 2 * ((v - c) * (v - u)) / pq); [|lra].
      apply div_le; try lra. revert Low S2. generalize (s ^ 2), ((v - c) * (v - u)). clear - PQ. intros. nra.
    - assert (Delta ^ 2 / 2 <= (v - c) * (v - u)) by (clear - Far U Spacing; destruct Far; nra).
      assert (s ^ 2 * (Delta ^ 2 / 2) / 4 <= s ^ 2 * ((v - c) * (v - u)) / pq); [|lra].
      apply div_le; try lra. apply Rmult_le_compat; try lra; [apply Rmult_le_pos|apply Rmult_le_compat_l]; lra.
  Qed.
End Leads.

(** * The scores *)
Section Scores.
  Variables (size k n : nat) (x : sequence) (kappa alpha : R).
  Hypotheses (Size : (2 <= size)%nat) (Order : (1 <= k)%nat) (Over : over size x).
  Local Notation scores count :=
    (score (2 * size + 3 + count) (last size k count kappa alpha) (read_in size k count x) (S n)).
  Local Notation b := (base size).
  Local Notation Delta := (Plain.spacing size k).
  Local Notation number := (number size k x).

  Ltac facts count p :=
    pose proof (base_ge size k count x Size Order ltac:(lia) Over) as B;
    pose proof (spacing_range size k count x Size Order ltac:(lia) Over) as D;
    pose proof (number_range size k count x Size Order ltac:(lia) Over (S n)) as C;
    pose proof (number_range size k count x Size Order ltac:(lia) Over (p - 1)) as V.
  Ltac expand count p :=
    unfold last; rewrite score_products by (cbn; lia); cbn [products length sum map nth fst snd]; read;
    destruct (read_marks size k count x Size Order ltac:(lia) Over p) as (One & Mark & Flag);
    rewrite ?One, ?Mark, ?Flag, (proj1 (read_marks size k count x Size Order ltac:(lia) Over (S n))),
      !read_mean by (auto; lia);
    cbn [output newest Nat.ltb Nat.leb tilt Nat.eqb]; rewrite ?Nat.sub_0_r;
    replace (INR size - 1) with (b - 2) by (unfold base; ring).

  Lemma two_scores : (k <= n)%nat -> 0 <= kappa -> exists top, forall p, (p <= 1 + n)%nat ->
    if (1 <=? p) && is_match k x n (p - 1) then scores 2 p = top else scores 2 p <= top - kappa * (Delta ^ 2 / b).
  Proof.
    intros Full K. pose proof (query_near size k 2 x Size Order (le_n _) Over n Full) as U.
    set (q := dot _ _ _) in U. set (s := Delta / (3 * b * (b - 2) ^ 2)). set (c := number (S n)).
    exists (kappa * (2 * q * c + (c / (1 + s * c) - c) / s)). intros p P. facts 2%nat p.
    expand 2%nat p. fold q s. pose proof (windows size k 2 x Size Order (le_n _) Over n p P) as W.
    destruct (_ && _); [destruct W as [-> ->]; fold c; lra|].
    pose proof (two_lead _ _ _ _ _ (proj1 B) D C V W q U) as Lead. cbv zeta in Lead. fold s c in Lead.
    apply (Rmult_le_compat_l _ _ _ K) in Lead. lra.
  Qed.

  Lemma three_scores : (k <= n)%nat -> 0 <= kappa -> exists top, forall p, (p <= 1 + n)%nat ->
    if (1 <=? p) && is_match k x n (p - 1) then scores 3 p = top
    else scores 3 p <= top - kappa * ((/ (b - 2)) ^ 2 * Delta ^ 2 / 8).
  Proof.
    intros Full K. pose proof (query_near size k 3 x Size Order ltac:(lia) Over n Full) as U.
    set (q := dot _ _ _) in U. set (s := / (b - 2)). set (c := number (S n)).
    exists (kappa * - ((1 + s * q) / (1 + s * c) + (1 + s * c) / (1 + s * c))). intros p P. facts 3%nat p.
    expand 3%nat p. fold q s c. pose proof (windows size k 3 x Size Order ltac:(lia) Over n p P) as W.
    destruct (_ && _); [destruct W as [-> ->]; fold c; lra|].
    assert (0 < Delta / b) by (apply Rdiv_lt_0_compat; lra).
    pose proof (three_lead _ _ _ _ _ (proj1 B) D C V W q ltac:(lra)) as Lead. cbv zeta in Lead. fold s c in Lead.
    apply (Rmult_le_compat_l _ _ _ K) in Lead. lra.
  Qed.

  Lemma four_at_start : scores 4 O = ln (alpha * INR size).
  Proof.
    facts 4%nat O. expand 4%nat O. unfold flagged, MarkovPlainLayer.number at 2 4. pose proof (proj1 (proj2 B)).
    rewrite !(avg_const (/ b) k H Order (0 - 1) 0 (fun p => INR _)), (avg_const (/ b) k H Order (0 - 1) 1 (e 0));
      try (intros [|i] I; [easy|lia]).
    rewrite Rmult_0_r, Rplus_0_r. change (e 0 0%nat) with 1. lra.
  Qed.

  Lemma four_scores i : 0 <= kappa -> (i <= n)%nat ->
    if is_match k x n i then scores 4 (S i) = 0 else scores 4 (S i) <= - (kappa * ((/ (b - 2)) ^ 2 * Delta ^ 2 / 4)).
  Proof.
    intros K I. facts 4%nat (S i). expand 4%nat (S i). change (e 0 (S i)) with 0.
    pose proof (windows size k 4 x Size Order ltac:(lia) Over n (S i) ltac:(lia)) as W.
    replace (S i - 1)%nat with i in * by lia. cbn [Nat.leb andb] in W. destruct is_match.
    - destruct W as [-> ->]. destruct (tilted _ _ _ (proj1 B) C C) as (_ & _ & _ & P).
      revert P. generalize (/ (b - 2)). intros. field. lra.
    - pose proof (four_lead _ _ _ _ _ (proj1 B) D C V W) as Lead. apply (Rmult_le_compat_l _ _ _ K) in Lead. lra.
  Qed.
End Scores.

Ltac positive := repeat first [lra | apply Rdiv_lt_0_compat | apply Rmult_lt_0_compat | apply pow_lt].
Ltac shape := split; [repeat split; cbn; lia|split; [repeat constructor|]].

Lemma plain_kgram size k count kappa gap N delta : (2 <= size)%nat -> (1 <= k)%nat -> (2 <= count)%nat -> 0 < delta ->
  0 < gap -> kappa * gap = ln (INR N / delta) ->
  (forall x n, over size x -> (k <= n)%nat -> 0 <= kappa -> exists top, forall p, (p <= 1 + n)%nat ->
     let s := score (2 * size + 3 + count) (last size k count kappa 1) (read_in size k count x) (S n) p in
     if (1 <=? p) && is_match k x n (p - 1) then s = top else s <= top - kappa * gap) ->
  computes_kgram (plain_heads size k count kappa 1) k N delta.
Proof.
  intros Size Order Count D Gap Kappa Scores x n s Over Long Symbol Match. cbn in Over, Symbol.
  destruct (a_match _ _ _ _ Match Long) as (_ & Full & _). rewrite plain_predict by easy.
  pose proof (vote_range size k count x Size Order Count Over s).
  destruct (Rle_dec 0 kappa) as [K|K]; [destruct (Scores x n Over Full K) as [top Top]|set (top := 0)];
    apply (tied_matches k 1 n N s x _ _ top); auto; rewrite <- Kappa; [easy|nra].
Qed.

Lemma sizes size k : (2 <= size)%nat -> (1 <= k)%nat -> 2 <= INR size /\ 0 < Plain.spacing size k.
Proof.
  intros Size Order. split; [now apply (le_INR 2)|].
  apply (spacing_range size k 2 (fun _ => O)); auto. intros i. lia.
Qed.

Theorem two_plain_heads_can_proof : two_plain_heads_can.
Proof.
  intros size k N delta Size Order D kappa M. shape. destruct (sizes size k Size Order).
  apply plain_kgram with (gap := Plain.spacing size k ^ 2 / base size); auto; try lra; [| |intros; now apply two_scores].
  - unfold base. positive.
  - unfold kappa, base. change (Theorems.spacing size k) with (Plain.spacing size k). field. lra.
Qed.

Theorem three_plain_heads_can_proof : three_plain_heads_can.
Proof.
  intros size k N delta Size Order D kappa M. shape. destruct (sizes size k Size Order).
  apply plain_kgram with (gap := (/ (base size - 2)) ^ 2 * Plain.spacing size k ^ 2 / 8); auto; try lra;
    [| |intros; now apply three_scores].
  - unfold base. assert (0 < / (INR size + 1 - 2)) by (apply Rinv_0_lt_compat; lra). positive.
  - unfold kappa, base. change (Theorems.spacing size k) with (Plain.spacing size k). field. lra.
Qed.

Theorem four_plain_heads_add_alpha_proof : four_plain_heads_add_alpha.
Proof.
  intros size k N alpha delta Size Order Alpha D. set (lead := ln _). intros kappa M. shape. destruct (sizes size k Size Order).
  intros x n s Over Long Symbol. cbn in Over, Symbol. unfold M. rewrite plain_predict by (auto; lia).
  apply (with_prior k 1 n N s x _ _ 0) with (m := 1%nat) (size := size); auto; try lia; try lra.
  - apply (vote_range size k 2); auto.
  - intros [|p] P; [|lia]. split; [easy|]. rewrite four_at_start, Rplus_0_l by easy. f_equal. cbn. field.
  - fold lead. intros Lead i I _. change (Theorems.spacing size k) with (Plain.spacing size k) in kappa.
    assert (K : 0 < kappa) by (unfold kappa; positive).
    replace (0 - lead) with (- (kappa * ((/ (base size - 2)) ^ 2 * Plain.spacing size k ^ 2 / 4)))
      by (unfold kappa, base; field; lra).
    apply four_scores; auto. lra.
Qed.

(** * What the theorem on one plain head leaves possible *)

Lemma window_reaches one row k first r K V P : (1 <= k)%nat -> reaches k (window one row 1 k first r K V P).
Proof. intros. split; [exists 1%nat|intros lag]; cbn [window sees]; cases; easy || lia. Qed.

Lemma prefers d H h n i j : (forall l, sees H l = true) ->
  score d H h n j < score d H h n i -> attention d H h n j < attention d H h n i.
Proof.
  intros Sees Less. rewrite <- (Rmult_1_l (attention d H h n j)), <- exp_0.
  apply attention_ratio; [unfold visible; now rewrite Sees..|lra].
Qed.

(** The classical induction head: layer 1 copies the previous symbol, and layer 2 compares. *)
Definition previous : head := window 4 0 1 1 0 1 zero (rows [zero; zero; zero; zero; zero; e 0; e 1]) (fun _ => zero).
Definition same : head := last_head (rows [e 0; e 1]) (rows [e 5; e 6]) (fun _ => zero).
Definition classical : model := frame 2 7 2 true (with_constant 4) [bare [previous]] same.

Lemma classical_score x n i : over 2 x -> (i <= n)%nat ->
  score 7 same (run_layer 7 (embed classical x) (bare [previous])) (S n) (S i) = indicator (is_match 1 x n i).
Proof.
  intros Over I. set (h := embed classical x).
  assert (Entry : forall p c, run_layer 7 h (bare [previous]) (S p) c = h (S p) c + dot 7 (value previous c) (h p)).
  { intros p c. change (h (S p) c + attend 7 previous h (S p) c = h (S p) c + dot 7 (value previous c) (h p)). f_equal.
    unfold previous at 1. rewrite (attend_avg 1 1 Rlt_0_1 (le_n _)) with (t := fun _ => 1); try lia.
    - replace (S p - 1)%nat with p by lia. unfold avg, mass. cbn [min sum pow]. rewrite Nat.sub_0_r.
      cbn [previous window value]. change (zero c) with 0. field.
    - specialize (Over p). cbn. unfold with_constant, add, e. cases. ring.
    - intros. rewrite read_zero. apply exp_0. }
  change same with (let l := [(e 0, e 5); (e 1, e 6)] in last_head (rows (map fst l)) (rows (map snd l)) (fun _ => zero)).
  cbv zeta. rewrite score_products by (cbn; lia). cbn [length sum map nth fst snd]. rewrite !read_e, !Entry by lia.
  cbn [previous window value rows nth]. rewrite !read_zero, !read_e by lia.
  unfold is_match. cbn [seq forallb]. rewrite Nat.add_sub, (proj2 (Nat.leb_le i n) I).
  assert (Bit : forall p, x p = 0%nat \/ x p = 1%nat) by (intros p; specialize (Over p); lia).
  unfold h, embed. cbn [classical frame embedding start symbols].
  destruct (Bit n) as [-> | ->], (Bit i) as [-> | ->]; (destruct i as [|i]; [|replace (S i - 1)%nat with i by lia;
    destruct (Bit i) as [-> | ->]]); unfold with_constant, add, e; cbn; ring.
Qed.

Theorem one_plain_head_is_not_vacuous_proof : one_plain_head_is_not_vacuous.
Proof.
  split.
  - exists classical, previous, same. split; [easy|]. split; [easy|]. split; [easy|]. split; [now apply window_reaches|].
    intros n x i j Over J Yes No. apply prefers; [easy|]. pose proof (proj1 (is_match_spec _ _ _ _) Yes).
    change (let h := run_layer 7 (embed classical x) (bare [previous]) in
            score 7 same h (S n) (S j) < score 7 same h (S n) (S i)). cbv zeta.
    rewrite !classical_score, Yes, No by easy. cbn. lra.
  - intros k K. exists (plain_heads 2 k 2 1 1). do 3 eexists. split; [reflexivity|]. split; [easy|].
    split; [repeat constructor|]. split; [now apply window_reaches|]. split; [now apply window_reaches|].
    intros n x i j Over J Yes No. apply prefers; [easy|]. pose proof (proj1 (is_match_spec _ _ _ _) Yes) as [I _].
    destruct (two_scores 2 k n x 1 1) as [top Top]; auto; [lia|lra|].
    generalize (Top (S i) ltac:(lia)), (Top (S j) ltac:(lia)). cbn [Nat.leb andb Nat.sub].
    rewrite !Nat.sub_0_r, Yes, No. intros Hit Miss. eapply Rle_lt_trans; [exact Miss|].
    eapply Rlt_le_trans; [|right; symmetry; exact Hit]. destruct (sizes 2 k); auto.
    assert (0 < Plain.spacing 2 k ^ 2 / base 2) by (unfold base; positive). lra.
Qed.
